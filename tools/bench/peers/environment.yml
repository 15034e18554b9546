# The other engines that compare.py times. `setup.sh --peers` creates this environment.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - numpy=2.4
  - tensorboard=2.20  # for its copy of the GraphDef protocol buffers
  - jax=0.10
  - jaxlib=0.10=cpu*
  - pytorch=2.10=cpu_generic*  # torch.compile also needs a C++ compiler on the PATH
  - libblas=*=*openblas  # on AMD processors MKL's matrix products run at half the speed
  - libopenblas=0.3=openmp*  # time with OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE unset
  - onnx=1.21
  - onnxruntime=1.26=*cpu
  - libopenvino=2026.2
  - libopenvino-intel-cpu-plugin=2026.2
  - libopenvino-tensorflow-frontend=2026.2
