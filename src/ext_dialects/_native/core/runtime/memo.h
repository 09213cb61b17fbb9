// Answers that are slow to work out, shared by the threads of a run.
#pragma once

#include "core/runtime/run.h"

namespace ext {

template <typename Key, typename Answer> class Memo {
public:
  /// `compute` runs unlocked, since it may call Python. A run that has failed
  /// calls none, and gets a null answer that is not kept.
  Answer get(const Key &key, function_ref<Answer()> compute) {
    std::unique_lock lock(mutex);
    if (auto known = answers.find(key); known != answers.end())
      return known->second;
    lock.unlock();
    Answer answer = compute();
    lock.lock();
    return Run::currentHasFailed()
               ? answers.lookup(key)
               : answers.try_emplace(key, answer).first->second;
  }

  /// Not while a pass runs.
  void clear() { answers.clear(); }

private:
  std::mutex mutex;
  DenseMap<Key, Answer> answers;
};

} // namespace ext
