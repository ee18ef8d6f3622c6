#pragma once

// Runs jobs on the GPUs of other MPI ranks. Link overlap::remote.

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <mpi.h>

#include "overlap/library/job.hpp"

namespace overlap {

namespace remote {
class Client;
class Server;
}  // namespace remote

namespace detail {

struct Argument {
  std::span<const std::byte> array;  // a span's or a vector's
  std::vector<std::byte> contents;   // a value's or a vector's, which the function may read
  bool is_span = false;
};

struct ServedKernel {
  std::string name;
  std::function<std::shared_ptr<const Job>(std::span<const std::span<std::byte>>)> make;
};

inline void require_signature(bool matches) {
  if (!matches) throw InputError("the kernel of that name takes other arguments here");
}

template <class T>
struct Parameter {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>,
                "a parameter is a std::span, a const std::vector& or a plain value");
  static Argument pack(const T& value) {
    const auto bytes = std::as_bytes(std::span{&value, 1});
    return {{}, {bytes.begin(), bytes.end()}};
  }
  static T unpack(std::span<std::byte> bytes) {
    require_signature(bytes.size() == sizeof(T));
    return *reinterpret_cast<const T*>(bytes.data());
  }
};

template <class T>
struct Parameter<const T&> : Parameter<T> {};

template <class T>
struct Parameter<std::span<T>> {
  static Argument pack(std::span<T> values) { return {std::as_bytes(values), {}, true}; }
  static std::span<T> unpack(std::span<std::byte> bytes) {
    require_signature(bytes.size() % sizeof(T) == 0);
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
};

template <class T>
struct Parameter<const std::vector<T>&> {
  static_assert(std::is_trivially_copyable_v<T>, "the values are copied as bytes");
  static Argument pack(const std::vector<T>& values) {
    const auto bytes = std::as_bytes(std::span{values});
    return {bytes, {bytes.begin(), bytes.end()}};
  }
  static std::vector<T> unpack(std::span<std::byte> bytes) {
    const std::span values = Parameter<std::span<T>>::unpack(bytes);
    return {values.begin(), values.end()};
  }
};

}  // namespace detail

/// A `RemoteKernel` with its arguments, as `kernel(x, y)` gives. The arrays must stay where they
/// are for as long as a runner uses it.
class RemoteCall {
 private:
  template <class... Parameters>
  friend class RemoteKernel;
  friend class RemoteRunner;

  RemoteCall(std::string name, Job job, std::vector<detail::Argument> arguments)
      : name_(std::move(name)), job_(std::move(job)), arguments_(std::move(arguments)) {}

  std::string name_;
  Job job_;
  std::vector<detail::Argument> arguments_;
};

/// A function that makes a `Job`, under a name that all ranks know it by. The client calls it on
/// its own arrays, and a server calls it again on arrays of the same sizes.
///
/// Each of the job's arrays must come as an argument. A `std::span` crosses the network while the
/// job runs, so the function must not read it. A plain value or a `const std::vector&` is sent
/// beforehand, and may be read.
template <class... Parameters>
class RemoteKernel : public detail::ServedKernel {
 public:
  RemoteKernel(std::string its_name, Job (*function)(Parameters...))
      : ServedKernel{std::move(its_name), std::bind_front(remake, function)}, function_(function) {}

  RemoteCall operator()(Parameters... arguments) const {
    return {name, function_(arguments...), {detail::Parameter<Parameters>::pack(arguments)...}};
  }

 private:
  using Function = Job (*)(Parameters...);

  static std::shared_ptr<const Job> remake(Function function,
                                           std::span<const std::span<std::byte>> arguments) {
    struct Made {
      std::tuple<std::remove_cvref_t<Parameters>...> values;  // which the job may refer to
      std::optional<Job> job;
    };
    detail::require_signature(arguments.size() == sizeof...(Parameters));
    [[maybe_unused]] auto next = arguments.begin();
    const std::shared_ptr<Made> made{
        new Made{{detail::Parameter<Parameters>::unpack(*next++)...}, {}}};
    return {made, &made->job.emplace(std::apply(function, made->values))};
  }

  Function function_;
};

/// How a rank serves.
struct ServerOptions {
  /// Files that `bench` saved on this model of GPU, by which clients know its kernels' times.
  std::vector<std::filesystem::path> benches;
  /// For how long a job waits for those of other clients, to run as one batch with them. Jobs that
  /// are waiting already are always merged.
  Seconds merge_window{};
  /// Runs each job's `on_cpu` body in the GPU's place, to test a program where there is none. The
  /// predictions are then those of the built-in H100.
  bool on_cpu = false;
};

/// Lends this rank's current GPU to the clients. Every rank of the communicator makes one `Server`
/// or one `Client`, at the same point, as for a collective call. One thread may use MPI at a time.
class Server {
 public:
  explicit Server(MPI_Comm ranks, ServerOptions options = {});
  Server(Server&&) noexcept;
  /// If it has not served, it refuses all that the clients ask until they have gone.
  ~Server();

  /// Returns when every client has been destroyed, or has called `MPI_Finalize`. A job's failure is
  /// thrown on its client, and not here.
  void serve(const std::vector<detail::ServedKernel>& kernels);

 private:
  ServerOptions options_;
  std::unique_ptr<remote::Server> server_;
};

/// A rank that has data, and needs no GPU. It lasts as long as any of its runners.
class Client {
 public:
  /// `link` is a file from `overlap calibrate --link`. Without one, the link to each server is
  /// measured with 32 MB when it is first needed.
  explicit Client(MPI_Comm ranks, const std::filesystem::path& link = {});

 private:
  friend class RemoteRunner;
  std::shared_ptr<remote::Client> client_;
};

/// The model chooses whatever is left unset.
struct RemoteOptions {
  /// The servers that share the job, or the client's own rank for its CPU. By default, the one
  /// place that is predicted to be fastest.
  std::vector<int> ranks;
  std::optional<std::size_t> chunks;
  /// The time of the job's `on_cpu` body here. The CPU is a choice if this is given, or if the
  /// client has run that kernel on it.
  std::optional<Seconds> cpu_time;
};

/// Where a remote runner runs its job.
struct RemoteChoice {
  std::vector<int> ranks;
  std::vector<double> shares;  ///< of the work, for each rank
  std::size_t chunks = 1;
  Seconds predicted{};  ///< zero for a CPU whose time is not known
  std::string caveat;   ///< why the kernel's history there is too thin to trust, if it is
};

/// What a remote run did.
struct RemoteRun {
  Seconds time{};  ///< until the outputs were in the client's memory
  Bytes sent;
  Bytes received;
  std::size_t batch = 1;  ///< how many clients' jobs ran as one plan
};

/// Runs a call as often as asked, with the network, the bus and the kernel overlapped. Each run
/// adds the kernel's time to the client's history, so a later one may go elsewhere.
class RemoteRunner {
 public:
  /// Throws `InputError` if an array is no argument, is on a device, or is appended to.
  RemoteRunner(const Client& client, RemoteCall call, RemoteOptions options = {});
  RemoteRunner(RemoteRunner&&) noexcept;
  RemoteRunner& operator=(RemoteRunner&&) noexcept;
  ~RemoteRunner();

  /// What a server throws is thrown here, as `CudaError`, `OutOfMemory`, `NoDevice`, `InputError`
  /// or else `std::runtime_error`. Nothing is then left in flight, and the outputs are undefined.
  RemoteRun run();

  /// Says that some of a `kept()` input has changed. Until then, no run sends it again.
  template <std::ranges::contiguous_range Values>
  void changed(const Values& values) {
    invalidate(std::as_bytes(std::span{values}));
  }

  /// That of the next run. It runs nothing.
  const RemoteChoice& choice();

 private:
  struct State;

  void invalidate(std::span<const std::byte> bytes);
  State& state();

  std::unique_ptr<State> state_;
};

}  // namespace overlap
