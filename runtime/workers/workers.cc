#include "sluice/runtime/workers/workers.h"

#include <memory>

#include "sluice/runtime/workers/communicator.h"

namespace sluice {

Workers::Workers(const WorkersOptions& options)
    : communicator_(std::make_unique<internal::Communicator>(options.timeout)) {}

Workers::~Workers() = default;

int Workers::rank() const { return communicator_->rank(); }
int Workers::count() const { return communicator_->count(); }

}  // namespace sluice
