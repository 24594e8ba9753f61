"""One module for each server, run in that server's environment. Each offers:

- `usual(address)`: a context that gives `predict(frame) -> angle`, through the server's usual Python client;
- `METHOD`, `request(jpeg) -> bytes` and `angle(reply)`: all that the lean client needs to know.
"""
