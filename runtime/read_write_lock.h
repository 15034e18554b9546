#ifndef SLUICE_RUNTIME_READ_WRITE_LOCK_H_
#define SLUICE_RUNTIME_READ_WRITE_LOCK_H_

#include <pthread.h>

namespace sluice::internal {

// As std::shared_mutex, except that a waiting writer goes before new readers. Otherwise a stream of
// overlapping inference runs would hold up a training step, or Close(), for ever.
class ReadWriteLock {
 public:
  ReadWriteLock() = default;
  ReadWriteLock(const ReadWriteLock&) = delete;
  ReadWriteLock& operator=(const ReadWriteLock&) = delete;
  ~ReadWriteLock() { pthread_rwlock_destroy(&lock_); }

  void lock() { pthread_rwlock_wrlock(&lock_); }
  void lock_shared() { pthread_rwlock_rdlock(&lock_); }
  void unlock() { pthread_rwlock_unlock(&lock_); }
  void unlock_shared() { unlock(); }

 private:
  pthread_rwlock_t lock_ = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
};

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_READ_WRITE_LOCK_H_
