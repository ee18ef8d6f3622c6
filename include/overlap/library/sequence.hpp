#pragma once

#include <memory>
#include <ranges>
#include <span>
#include <vector>

#include "overlap/library/job.hpp"

namespace overlap {

namespace detail {

/// Refers to a job, and knows whether it is still there and as it was.
class JobReference {
 public:
  explicit JobReference(const Job& job)
      : job_(&job),
        alive_(job.lifetime_.token()),
        revision_(job.revision_),
        arrays_(job.arrays_.size()) {}

  /// Both throw `InputError` if the job has been destroyed.
  [[nodiscard]] const Job& get() const;
  [[nodiscard]] bool has_other_arrays() const;

 private:
  const Job* job_;
  std::weak_ptr<const void> alive_;
  std::uint64_t revision_;
  std::size_t arrays_;
};

/// Jobs joined into one problem.
struct Linked {
  std::shared_ptr<const Problem> problem;
  Arrays host;
  bool reorders = false;
  std::vector<JobReference> jobs;  // as they were when it was made
};

class JobList {
 public:
  /// Throws `InputError`, naming the array, if the jobs do not fit together.
  [[nodiscard]] Linked link() const;

 protected:
  struct Entry {
    JobReference job;
    bool on_host;
  };

  explicit JobList(bool independent) : independent_(independent) {}
  void append(const Job& job, bool on_host) { entries_.push_back({JobReference{job}, on_host}); }
  void want(std::span<const std::byte> bytes) { wanted_.push_back(bytes); }

 private:
  std::vector<Entry> entries_;
  std::vector<std::span<const std::byte>> wanted_;
  bool independent_;
};

}  // namespace detail

/// Jobs that run in order on the same arrays, which are known by their addresses. Data crosses the
/// bus only when the other side needs it. A job may appear many times, and must outlive the runner.
class Sequence : public detail::JobList {
 public:
  Sequence() : JobList(false) {}

  Sequence& then(const Job& job) {
    append(job, false);
    return *this;
  }
  /// Runs the job's `on_cpu` body, on a thread of the driver's, where it may not call CUDA. Only
  /// what it declares to write is sent again.
  Sequence& then_on_host(const Job& job) {
    append(job, true);
    return *this;
  }
  Sequence& then(Job&&) = delete;
  Sequence& then_on_host(Job&&) = delete;

  /// Asks for an array's final values. Other arrays that the jobs write are left undefined.
  template <std::ranges::contiguous_range Values>
  Sequence& fetch(const Values& values) {
    want(std::as_bytes(std::span{values}));
    return *this;
  }
};

/// Independent jobs that share a GPU, in the order that the model finds fastest. They may read the
/// same arrays, and must outlive the runner.
class Batch : public detail::JobList {
 public:
  Batch() : JobList(true) {}

  Batch& add(const Job& job) {
    append(job, false);
    return *this;
  }
  Batch& add(Job&&) = delete;
};

}  // namespace overlap
