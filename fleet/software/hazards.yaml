# Versions that are known to break training. `at` is where that starts, or `below` where it ends.
# `mlagents` is the first version that it concerns, and the first that it does not.
- name: python
  at: "3.9"
  mlagents: ["0.17", "0.29"]
  reason: mlagents 0.17 to 0.28 fail at import from Python 3.9
- name: python
  at: "3.11"
  reason: no mlagents, nor the numpy that it pins, is made for Python 3.11 or later
- name: python
  below: "3.10"
  mlagents: ["1", "2"]
  reason: mlagents 1.x needs Python 3.10
- name: protobuf
  at: "3.21"
  reason: from protobuf 4, the message classes of mlagents are rejected
- name: numpy
  at: "1.24"
  mlagents: ["0", "1"]
  reason: numpy 1.24 dropped np.float, which mlagents uses
- name: numpy
  at: "2"
  reason: onnx and older builds of torch do not load with numpy 2
- name: torch
  at: "2.9"
  reason: from torch 2.9 the model's export needs onnxscript, which breaks the pins of mlagents
- name: setuptools
  at: "82"
  mlagents: ["0.22", "2"]
  reason: setuptools 82 dropped pkg_resources, which mlagents imports
