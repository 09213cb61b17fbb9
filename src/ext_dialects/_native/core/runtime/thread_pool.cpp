#include "core/runtime/thread_pool.h"

#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/ThreadPool.h"

#include <condition_variable>
#include <pthread.h>
#include <thread>

namespace ext {
namespace {

using Task = llvm::unique_function<void()>;

InterpreterHooks interpreter;

/// The tasks of one parallel loop. The calling thread works on them too, so
/// they finish even if every worker is busy elsewhere.
class Batch {
public:
  Batch(std::vector<Task> tasks, Run &run)
      : tasks(std::move(tasks)), run(run) {}

  size_t size() const { return tasks.size(); }

  /// Runs tasks for as long as one may start.
  void work() {
    std::unique_lock lock(mutex);
    while (canStart()) {
      Task &task = tasks[numStarted++];
      ++numRunning;
      lock.unlock();
      bool wasAlone = runTask(task);
      lock.lock();
      --numRunning;
      ++numFinished;
      taken &= !wasAlone;
      changed.notify_all();
    }
  }

  /// The calling thread's part: returns when all tasks are done.
  void finish() {
    for (bool done = false; !done;) {
      work();
      await([&] { return (done = numFinished == tasks.size()) || canStart(); });
    }
  }

  void goOnAlone() {
    {
      std::lock_guard lock(mutex);
      --numRunning;
      ++numWaiting;
      changed.notify_all();
    }
    await([&] {
      if (numRunning != 0 || taken)
        return false;
      --numWaiting;
      ++numRunning;
      return taken = true;
    });
    if (!isCaller())
      workerInPython = interpreter.attach();
  }

  struct Turn {
    Batch *batch;
    bool alone;
  };
  static inline thread_local Turn *turn = nullptr;

private:
  bool canStart() const {
    return numStarted < tasks.size() && !taken && numWaiting == 0;
  }
  bool isCaller() const { return std::this_thread::get_id() == caller; }

  bool runTask(Task &task) {
    Turn mine{this, false};
    llvm::SaveAndRestore inTask(turn, &mine);
    llvm::SaveAndRestore inRun(Run::thread().run, &run);
    task();
    if (mine.alone && !isCaller()) {
      workerInPython = 0;
      interpreter.detach();
    }
    return mine.alone;
  }

  /// Blocks until `ready`, which is called under the mutex, returns true.
  void await(function_ref<bool()> ready) {
    std::unique_lock lock(mutex);
    if (!isCaller())
      return changed.wait(lock, ready);
    if (ready())
      return;
    lock.unlock();
    interpreter.withoutLock([&] {
      std::unique_lock waiting(mutex);
      while (!changed.wait_for(waiting, std::chrono::milliseconds(50), ready)) {
        waiting.unlock();
        interpreter.poll(run, workerInPython);
        waiting.lock();
      }
    });
  }

  std::vector<Task> tasks;
  Run &run;
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<unsigned long> workerInPython = 0;

  std::mutex mutex;
  std::condition_variable changed;
  size_t numStarted = 0, numFinished = 0, numRunning = 0, numWaiting = 0;
  /// One thread is going on alone.
  bool taken = false;
};

/// Collects a group's tasks, and runs them when the group is waited for.
class Pool final : public llvm::ThreadPoolInterface {
public:
  Pool() {
    // A forked child has none of the threads, so it abandons their pool.
    pthread_atfork(nullptr, nullptr,
                   [] { workers = new llvm::DefaultThreadPool; });
  }

  void wait() override {}

  void wait(llvm::ThreadPoolTaskGroup &) override {
    if (queued.empty())
      return;
    auto batch =
        std::make_shared<Batch>(std::exchange(queued, {}), *Run::current());
    for (size_t helper = 1; helper < batch->size(); ++helper)
      workers->async([batch] { batch->work(); });
    batch->finish();
  }

  unsigned getMaxConcurrency() const override {
    return workers->getMaxConcurrency();
  }

private:
  void asyncEnqueue(Task task, llvm::ThreadPoolTaskGroup *group) override {
    Run *run = Run::current();
    if (group && run && !run->serial && !Batch::turn)
      queued.push_back(std::move(task));
    else
      task();
  }

  static inline llvm::DefaultThreadPool *workers = new llvm::DefaultThreadPool;
  static inline thread_local std::vector<Task> queued;
};

} // namespace

void setInterpreterHooks(InterpreterHooks hooks) { interpreter = hooks; }

void installThreadPool(MLIRContext *context) {
  static Pool &pool = *new Pool;
  bool enabled = context->isMultithreadingEnabled();
  if (enabled && &context->getThreadPool() == &pool)
    return;
  context->disableMultithreading();
  context->setThreadPool(pool);
  context->enableMultithreading(enabled);
}

void awaitTurnForPython() {
  if (Batch::Turn *turn = Batch::turn;
      turn && !std::exchange(turn->alone, true))
    turn->batch->goOnAlone();
}

} // namespace ext
