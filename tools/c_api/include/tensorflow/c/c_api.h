// TensorFlow's C API, on Sluice. The binary interface is that of TensorFlow 2.19.
//
// What a TF_New... function returns is the caller's, to free with the TF_Delete... function of its
// type, which also takes null. A function that fails returns null, or -1 for a signed number.
#ifndef TENSORFLOW_C_C_API_H_
#define TENSORFLOW_C_C_API_H_

#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_graph.h"
#include "tensorflow/c/tf_operation.h"
#include "tensorflow/c/tf_session.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/c/tf_tstring.h"
#include "tensorflow/c/tf_unimplemented.h"

#ifdef __cplusplus
extern "C" {
#endif

// The version of TensorFlow whose interface this is, and then Sluice's: "2.19.0-sluice.0.1.0".
const char* TF_Version(void);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_C_API_H_
