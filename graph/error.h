#ifndef SLUICE_GRAPH_ERROR_H_
#define SLUICE_GRAPH_ERROR_H_

#include <cstdint>
#include <stdexcept>
#include <string>

namespace sluice {

// The kinds of failure, numbered as TensorFlow numbers them.
enum class ErrorCode : std::uint8_t {
  kCancelled = 1,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kAlreadyExists = 6,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kUnimplemented = 12,
  kInternal = 13,
  kDataLoss = 15,
};

// What every failing call throws. The message names the cause and, where a node is at fault, the
// node and the line that created it.
class Error : public std::runtime_error {
 public:
  // what() gives `message` as it is, without the code.
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ERROR_H_
