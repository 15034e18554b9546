// Sessions that are ready for a test.
#ifndef SLUICE_TESTS_SUPPORT_SESSIONS_H_
#define SLUICE_TESTS_SUPPORT_SESSIONS_H_

#include "sluice/sluice.h"

namespace sluice::testing {

// A Session in which the variables that `graph` has so far are initialized.
inline Session Initialized(const Graph& graph, const SessionOptions& options = {}) {
  Session session(graph, options);
  session.Run(GlobalVariablesInitializer(graph));
  return session;
}

}  // namespace sluice::testing

#endif  // SLUICE_TESTS_SUPPORT_SESSIONS_H_
