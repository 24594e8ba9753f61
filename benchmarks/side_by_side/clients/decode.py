"""In place of an angle, the answer is the frame's last gray level."""

METHOD = "/decode.Decode/Decode"

request, angle = bytes, ord
