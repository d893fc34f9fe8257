"""What `toolbay embed` should print: for each JSON string on stdin, onnxruntime's f32 unit vector."""

import json
import sys

from minilm import F32, Encoder

encoder = Encoder(F32)
for line in sys.stdin.buffer:
    print(json.dumps(encoder.embed(json.loads(line)).tolist()))
