/* What libtensorflow.so.2 exports, under the symbol version that TensorFlow's library has. */
VERS_1.0 {
  global:
    TF_*;
    TFE_*;
  local:
    *;
};
