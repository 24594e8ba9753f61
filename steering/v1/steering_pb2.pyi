from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PredictRequest(_message.Message):
    __slots__ = ("sequence", "image", "raw", "reduced", "speed")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    RAW_FIELD_NUMBER: _ClassVar[int]
    REDUCED_FIELD_NUMBER: _ClassVar[int]
    SPEED_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    image: bytes
    raw: RawImage
    reduced: ReducedImage
    speed: float
    def __init__(self, sequence: _Optional[int] = ..., image: _Optional[bytes] = ..., raw: _Optional[_Union[RawImage, _Mapping]] = ..., reduced: _Optional[_Union[ReducedImage, _Mapping]] = ..., speed: _Optional[float] = ...) -> None: ...

class RawImage(_message.Message):
    __slots__ = ("width", "height", "channels", "pixels")
    class Channels(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        CHANNELS_UNSPECIFIED: _ClassVar[RawImage.Channels]
        GRAY: _ClassVar[RawImage.Channels]
        RGB: _ClassVar[RawImage.Channels]
        BGR: _ClassVar[RawImage.Channels]
        RGBA: _ClassVar[RawImage.Channels]
        BGRA: _ClassVar[RawImage.Channels]
    CHANNELS_UNSPECIFIED: RawImage.Channels
    GRAY: RawImage.Channels
    RGB: RawImage.Channels
    BGR: RawImage.Channels
    RGBA: RawImage.Channels
    BGRA: RawImage.Channels
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    PIXELS_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    channels: RawImage.Channels
    pixels: bytes
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., channels: _Optional[_Union[RawImage.Channels, str]] = ..., pixels: _Optional[bytes] = ...) -> None: ...

class ReducedImage(_message.Message):
    __slots__ = ("recipe_id", "pixels")
    RECIPE_ID_FIELD_NUMBER: _ClassVar[int]
    PIXELS_FIELD_NUMBER: _ClassVar[int]
    recipe_id: str
    pixels: bytes
    def __init__(self, recipe_id: _Optional[str] = ..., pixels: _Optional[bytes] = ...) -> None: ...

class Recipe(_message.Message):
    __slots__ = ("id", "camera_width", "camera_height", "crop_top", "crop_bottom", "width", "height")
    ID_FIELD_NUMBER: _ClassVar[int]
    CAMERA_WIDTH_FIELD_NUMBER: _ClassVar[int]
    CAMERA_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    CROP_TOP_FIELD_NUMBER: _ClassVar[int]
    CROP_BOTTOM_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    id: str
    camera_width: int
    camera_height: int
    crop_top: int
    crop_bottom: int
    width: int
    height: int
    def __init__(self, id: _Optional[str] = ..., camera_width: _Optional[int] = ..., camera_height: _Optional[int] = ..., crop_top: _Optional[int] = ..., crop_bottom: _Optional[int] = ..., width: _Optional[int] = ..., height: _Optional[int] = ...) -> None: ...

class PredictReply(_message.Message):
    __slots__ = ("sequence", "model_id", "skipped", "prediction", "error")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    PREDICTION_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    model_id: str
    skipped: int
    prediction: Prediction
    error: FrameError
    def __init__(self, sequence: _Optional[int] = ..., model_id: _Optional[str] = ..., skipped: _Optional[int] = ..., prediction: _Optional[_Union[Prediction, _Mapping]] = ..., error: _Optional[_Union[FrameError, _Mapping]] = ...) -> None: ...

class Prediction(_message.Message):
    __slots__ = ("steering", "unfamiliarity", "blank", "spread", "target_speed", "throttle")
    STEERING_FIELD_NUMBER: _ClassVar[int]
    UNFAMILIARITY_FIELD_NUMBER: _ClassVar[int]
    BLANK_FIELD_NUMBER: _ClassVar[int]
    SPREAD_FIELD_NUMBER: _ClassVar[int]
    TARGET_SPEED_FIELD_NUMBER: _ClassVar[int]
    THROTTLE_FIELD_NUMBER: _ClassVar[int]
    steering: float
    unfamiliarity: float
    blank: bool
    spread: float
    target_speed: float
    throttle: float
    def __init__(self, steering: _Optional[float] = ..., unfamiliarity: _Optional[float] = ..., blank: bool = ..., spread: _Optional[float] = ..., target_speed: _Optional[float] = ..., throttle: _Optional[float] = ...) -> None: ...

class FrameError(_message.Message):
    __slots__ = ("message", "new_recipe")
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    NEW_RECIPE_FIELD_NUMBER: _ClassVar[int]
    message: str
    new_recipe: Recipe
    def __init__(self, message: _Optional[str] = ..., new_recipe: _Optional[_Union[Recipe, _Mapping]] = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("seen", "push", "horizon", "gain", "aim")
    SEEN_FIELD_NUMBER: _ClassVar[int]
    PUSH_FIELD_NUMBER: _ClassVar[int]
    HORIZON_FIELD_NUMBER: _ClassVar[int]
    GAIN_FIELD_NUMBER: _ClassVar[int]
    AIM_FIELD_NUMBER: _ClassVar[int]
    seen: RawImage
    push: _containers.RepeatedScalarFieldContainer[float]
    horizon: float
    gain: float
    aim: float
    def __init__(self, seen: _Optional[_Union[RawImage, _Mapping]] = ..., push: _Optional[_Iterable[float]] = ..., horizon: _Optional[float] = ..., gain: _Optional[float] = ..., aim: _Optional[float] = ...) -> None: ...

class StatusRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Status(_message.Message):
    __slots__ = ("model_id", "recipe", "needs_speed", "reload_error", "workers", "local_key")
    MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    RECIPE_FIELD_NUMBER: _ClassVar[int]
    NEEDS_SPEED_FIELD_NUMBER: _ClassVar[int]
    RELOAD_ERROR_FIELD_NUMBER: _ClassVar[int]
    WORKERS_FIELD_NUMBER: _ClassVar[int]
    LOCAL_KEY_FIELD_NUMBER: _ClassVar[int]
    model_id: str
    recipe: Recipe
    needs_speed: bool
    reload_error: str
    workers: _containers.RepeatedCompositeFieldContainer[Worker]
    local_key: str
    def __init__(self, model_id: _Optional[str] = ..., recipe: _Optional[_Union[Recipe, _Mapping]] = ..., needs_speed: bool = ..., reload_error: _Optional[str] = ..., workers: _Optional[_Iterable[_Union[Worker, _Mapping]]] = ..., local_key: _Optional[str] = ...) -> None: ...

class Worker(_message.Message):
    __slots__ = ("pid", "model_id", "reload_error", "uptime_seconds", "streams", "unfamiliar_share", "counts", "stages")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class StagesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Durations
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Durations, _Mapping]] = ...) -> None: ...
    PID_FIELD_NUMBER: _ClassVar[int]
    MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    RELOAD_ERROR_FIELD_NUMBER: _ClassVar[int]
    UPTIME_SECONDS_FIELD_NUMBER: _ClassVar[int]
    STREAMS_FIELD_NUMBER: _ClassVar[int]
    UNFAMILIAR_SHARE_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    STAGES_FIELD_NUMBER: _ClassVar[int]
    pid: int
    model_id: str
    reload_error: str
    uptime_seconds: float
    streams: int
    unfamiliar_share: float
    counts: _containers.ScalarMap[str, int]
    stages: _containers.MessageMap[str, Durations]
    def __init__(self, pid: _Optional[int] = ..., model_id: _Optional[str] = ..., reload_error: _Optional[str] = ..., uptime_seconds: _Optional[float] = ..., streams: _Optional[int] = ..., unfamiliar_share: _Optional[float] = ..., counts: _Optional[_Mapping[str, int]] = ..., stages: _Optional[_Mapping[str, Durations]] = ...) -> None: ...

class Durations(_message.Message):
    __slots__ = ("bounds_seconds", "counts", "total_seconds")
    BOUNDS_SECONDS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_SECONDS_FIELD_NUMBER: _ClassVar[int]
    bounds_seconds: _containers.RepeatedScalarFieldContainer[float]
    counts: _containers.RepeatedScalarFieldContainer[int]
    total_seconds: float
    def __init__(self, bounds_seconds: _Optional[_Iterable[float]] = ..., counts: _Optional[_Iterable[int]] = ..., total_seconds: _Optional[float] = ...) -> None: ...
