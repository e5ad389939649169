python: "3.7" # the newest with TensorFlow 1
conda:
  - setuptools <68.1 # conda-forge offers later ones for 3.7, which they do not support
pip:
  - protobuf==3.20.3 # 4 and later reject the generated message classes
variants:
  cpu:
    pip: [tensorflow==1.15.5] # half the size of TensorFlow 2
