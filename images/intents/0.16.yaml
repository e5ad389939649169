releases: [0.16.0, 0.16.1, 0.17.0, 0.18.0, 0.18.1, 0.19.0, 0.20.0, 0.21.0, 0.21.1]
python: "3.7" # the newest with TensorFlow 1
conda:
  - setuptools <68.1 # conda-forge offers later ones for 3.7, which they do not support
pip:
  - protobuf==3.20.3 # 4 and later reject the generated message classes
  - cattrs<1.1 # later ones fail at import on Python 3.7
variants:
  cpu:
    pip: [tensorflow==1.15.5] # half the size of TensorFlow 2
