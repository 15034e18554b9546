# TensorFlow, the reference for results and for speed. setup.sh creates this environment.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - tensorflow-cpu=2.19.1
  - libtensorflow=2.19.1=cpu*
  - numpy=2.4.6
