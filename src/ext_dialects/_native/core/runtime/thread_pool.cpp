#include "core/runtime/thread_pool.h"

#include "core/runtime/runtime.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/ThreadPool.h"

#include <condition_variable>
#include <deque>
#include <pthread.h>

namespace ext {
namespace {

using Task = llvm::unique_function<void()>;

/// The tasks of one parallel loop. The calling thread works on them too, so
/// they finish even if every worker is busy elsewhere.
///
/// Each of MLIR's tasks takes items until there are none left. A worker that
/// needs Python therefore holds up only its item, while the caller does the
/// rest and then turns to it.
class Batch {
public:
  Batch(std::vector<Task> tasks, Run &run)
      : tasks(std::move(tasks)), run(run) {}

  size_t size() const { return tasks.size(); }

  /// A worker's part.
  void help() {
    Turn mine{this, /*isCaller=*/false};
    llvm::SaveAndRestore inBatch(turn, &mine);
    llvm::SaveAndRestore inRun(Run::thread().run, &run);
    std::unique_lock lock(mutex);
    while (!needsPython && numStarted < tasks.size()) {
      ++numWorking;
      runNext(lock);
      --numWorking;
      changed.notify_all();
    }
  }

  /// The calling thread's part: returns when all tasks are done.
  void finish() {
    Turn mine{this, /*isCaller=*/true};
    llvm::SaveAndRestore inBatch(turn, &mine);
    std::unique_lock lock(mutex);
    while (numStarted < tasks.size())
      runNext(lock);
    for (awaitWorkers(lock); !requests.empty(); awaitWorkers(lock))
      serveNext(lock);
  }

  void runAlone(function_ref<void()> body) {
    if (turn->isCaller) {
      if (!std::exchange(turn->isAlone, true)) {
        std::unique_lock lock(mutex);
        needsPython = true;
        awaitWorkers(lock);
      }
      return body();
    }
    Request request{body, Run::thread(), std::this_thread::get_id()};
    std::unique_lock lock(mutex);
    needsPython = true;
    requests.push_back(&request);
    --numWorking;
    changed.notify_all();
    request.served.wait(lock, [&] { return request.isDone; });
  }

  /// What a thread is to the batch that it works on.
  struct Turn {
    Batch *batch;
    bool isCaller, isAlone = false;
    std::thread::id worksFor = std::this_thread::get_id();
  };
  static inline thread_local Turn *turn = nullptr;

private:
  struct Request {
    function_ref<void()> body;
    Run::ThreadState &state;
    std::thread::id worker;
    bool isDone = false;
    std::condition_variable served;
  };

  void runNext(std::unique_lock<std::mutex> &lock) {
    Task task = std::move(tasks[numStarted++]);
    lock.unlock();
    std::exchange(task, {})();
    lock.lock();
  }

  void serveNext(std::unique_lock<std::mutex> &lock) {
    Request &request = *requests.front();
    requests.pop_front();
    lock.unlock();
    turn->isAlone = true;
    turn->worksFor = request.worker;
    std::swap(Run::thread(), request.state);
    request.body();
    std::swap(Run::thread(), request.state);
    lock.lock();
    request.isDone = true;
    ++numWorking;
    request.served.notify_one();
  }

  void awaitWorkers(std::unique_lock<std::mutex> &lock) {
    changed.wait(lock, [&] { return numWorking == 0; });
  }

  std::vector<Task> tasks;
  Run &run;

  std::mutex mutex;
  std::condition_variable changed;
  size_t numStarted = 0;
  /// The workers that are in a task and not waiting for the caller.
  size_t numWorking = 0;
  /// From then on, no worker starts a task.
  bool needsPython = false;
  std::deque<Request *> requests;
};

/// Decides once for each pass, however many loops it has.
bool isWorthHelping(Run &run) {
  Run::ThreadState &thread = Run::thread();
  if (!thread.isMostlyNative)
    thread.isMostlyNative =
        !run.serial && run.context &&
        Runtime::get(run.context)->pythonOps.areRareIn(thread.subject);
  return *thread.isMostlyNative;
}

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
    size_t numHelpers = isWorthHelping(*Run::current()) ? batch->size() - 1 : 0;
    for (size_t helper = 0; helper < numHelpers; ++helper)
      workers->async([batch] { batch->help(); });
    batch->finish();
  }

  unsigned getMaxConcurrency() const override {
    return workers->getMaxConcurrency();
  }

private:
  void asyncEnqueue(Task task, llvm::ThreadPoolTaskGroup *group) override {
    if (group && Run::current() && !Batch::turn)
      queued.push_back(std::move(task));
    else
      task();
  }

  static inline llvm::DefaultThreadPool *workers = new llvm::DefaultThreadPool;
  static inline thread_local std::vector<Task> queued;
};

} // namespace

void installThreadPool(MLIRContext *context) {
  static Pool &pool = *new Pool;
  bool enabled = context->isMultithreadingEnabled();
  if (enabled && &context->getThreadPool() == &pool)
    return;
  context->disableMultithreading();
  context->setThreadPool(pool);
  context->enableMultithreading(enabled);
}

void onCallingThread(function_ref<void()> body) {
  if (Batch::Turn *turn = Batch::turn)
    turn->batch->runAlone(body);
  else
    body();
}

bool isWorker() { return Batch::turn && !Batch::turn->isCaller; }

std::thread::id workingFor() {
  return Batch::turn ? Batch::turn->worksFor : std::this_thread::get_id();
}

} // namespace ext
