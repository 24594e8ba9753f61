"""Between the messages of steering.proto and our own types."""

from functools import lru_cache

import numpy as np

from steering.errors import FrameError
from steering.explanation import Explanation
from steering.features import FeatureSpec
from steering.frames import Channels, Pixels
from steering.prediction import Prediction
from steering.v1 import steering_pb2 as pb
from steering.view import View

_LAYOUTS: dict[int, tuple[Channels, int]] = {  # order, and bytes a pixel
    pb.RawImage.GRAY: ("rgb", 1),
    pb.RawImage.RGB: ("rgb", 3),
    pb.RawImage.BGR: ("bgr", 3),
    pb.RawImage.RGBA: ("rgba", 4),
    pb.RawImage.BGRA: ("bgra", 4),
}
_OPTIONAL = ("spread", "target_speed", "throttle")


class RecipeChanged(FrameError):
    """The frame was reduced for a model that is no longer served."""


@lru_cache(maxsize=8)
def recipe_of(spec: FeatureSpec) -> pb.Recipe:
    (camera_width, camera_height), (top, bottom), (width, height) = spec.camera, spec.crop, spec.size
    return pb.Recipe(
        id=f"{camera_width}x{camera_height}/{top}-{bottom}/{width}x{height}",
        camera_width=camera_width,
        camera_height=camera_height,
        crop_top=top,
        crop_bottom=bottom,
        width=width,
        height=height,
    )


def spec_of(recipe: pb.Recipe) -> FeatureSpec:
    camera = (recipe.camera_width, recipe.camera_height)
    return FeatureSpec(camera, (recipe.crop_top, recipe.crop_bottom), (recipe.width, recipe.height))


def reduced_frame(request: pb.PredictRequest, spec: FeatureSpec) -> Pixels:
    match request.WhichOneof("frame"):
        case "reduced":
            if request.reduced.recipe_id != recipe_of(spec).id:
                raise RecipeChanged("the frame was reduced by another recipe; use the one in this reply")
            return _pixels(request.reduced.pixels, spec.size[1], spec.size[0])
        case "image":
            return spec.reduce(request.image)
        case "raw":
            raw = request.raw
            if raw.channels not in _LAYOUTS:
                raise FrameError("the raw frame does not state its channel order; set `channels`")
            channels, depth = _LAYOUTS[raw.channels]
            return spec.reduce(_pixels(raw.pixels, raw.height, raw.width, depth), channels)
    raise FrameError("the request has no frame; set `image`, `raw` or `reduced`")


def _pixels(data: bytes, *shape: int) -> Pixels:
    try:
        return np.frombuffer(data, np.uint8).reshape(shape)
    except ValueError:
        raise FrameError(f"{len(data):,} bytes do not make pixels of shape {shape}") from None


def put_prediction(prediction: Prediction, reply: pb.PredictReply) -> None:
    message = reply.prediction
    message.steering, message.unfamiliarity = prediction.steering, prediction.unfamiliarity
    message.blank = prediction.blank
    for name in _OPTIONAL:
        if (value := getattr(prediction, name)) is not None:
            setattr(message, name, value)


def prediction_in(reply: pb.PredictReply) -> Prediction:
    if not reply.HasField("prediction"):
        raise FrameError(reply.error.message)
    message = reply.prediction
    return Prediction(
        message.steering,
        reply.model_id,
        message.unfamiliarity,
        message.blank,
        message.spread if message.HasField("spread") else None,
        message.target_speed if message.HasField("target_speed") else None,
        message.throttle if message.HasField("throttle") else None,
    )


def speed_in(request: pb.PredictRequest) -> float | None:
    return request.speed if request.HasField("speed") else None


def gray_message(gray: Pixels) -> pb.RawImage:
    return pb.RawImage(width=gray.shape[1], height=gray.shape[0], channels="GRAY", pixels=gray.tobytes())


def explanation_message(explanation: Explanation) -> pb.Explanation:
    seen, view = gray_message(explanation.seen), explanation.view
    return pb.Explanation(
        seen=seen, push=explanation.push.ravel().tolist(), horizon=view.horizon, gain=view.gain, aim=view.aim
    )


def explanation_in(message: pb.Explanation) -> Explanation:
    seen = _pixels(message.seen.pixels, message.seen.height, message.seen.width)
    view = View(message.horizon if message.HasField("horizon") else None, message.gain, message.aim)
    return Explanation(seen, np.array(message.push, np.float32).reshape(seen.shape), view)
