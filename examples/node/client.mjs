// node client.mjs 127.0.0.1:50051 frame.jpg [more.jpg ...]
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";

const [address, ...images] = process.argv.slice(2);
const proto = fileURLToPath(new URL("../../proto/steering/v1/steering.proto", import.meta.url));
const { Steering } = grpc.loadPackageDefinition(loader.loadSync(proto, { defaults: true })).steering.v1;

const stream = new Steering(address, grpc.credentials.createInsecure()).Drive();
const replies = stream[Symbol.asyncIterator]();
for (const [sequence, image] of images.entries()) {
  stream.write({ sequence, image: readFileSync(image) });
  const { value: reply } = await replies.next();
  console.log(image, reply.prediction ? reply.prediction.steering : reply.error.message);
}
stream.end();
