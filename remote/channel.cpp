#include "remote/channel.hpp"

#include <utility>

#include <fmt/format.h>

namespace overlap::remote {
namespace {

constexpr int message_tag = 0;

}  // namespace

// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, while all of MPI still works.
BeforeFinalize::BeforeFinalize(std::function<void()> action) : action_(std::move(action)) {
  const auto on_delete = [](MPI_Comm, int, void* self, void*) {
    std::exchange(static_cast<BeforeFinalize*>(self)->action_, nullptr)();
    return MPI_SUCCESS;
  };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key_, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key_, this);
}

BeforeFinalize::~BeforeFinalize() {
  if (!action_) return;
  MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
  MPI_Comm_free_keyval(&key_);
}

Channel::Channel(MPI_Comm ranks, bool serves) {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  if (has_started == 0 || has_ended != 0)
    throw InputError("clients and servers are made between MPI_Init and MPI_Finalize");
  if (ranks == MPI_COMM_NULL) throw InputError("the communicator is MPI_COMM_NULL");
  // Across two groups, a rank's number would not say whether it is the client's own.
  int joins_two_groups = 0;
  MPI_Comm_test_inter(ranks, &joins_two_groups);
  if (joins_two_groups != 0) {
    throw InputError(
        "clients and servers cannot use an intercommunicator; pass what MPI_Intercomm_merge makes "
        "of it");
  }
  MPI_Comm_dup(ranks, &communicator_);
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
  int size = 0;
  MPI_Comm_size(communicator_, &size);
  MPI_Comm_rank(communicator_, &rank_);
  const int role = serves ? 1 : 0;
  std::vector<int> roles(size);
  MPI_Allgather(&role, 1, MPI_INT, roles.data(), 1, MPI_INT, communicator_);
  for (int rank = 0; rank < size; ++rank) {
    if (roles[rank] != role) peers_.push_back(rank);
  }
}

MPI_Comm Channel::communicator() const {
  if (!is_open()) throw InputError("MPI has been finalized");
  return communicator_;
}

void Channel::send(int to, const Json& body) {
  MPI_Comm ranks = communicator();
  for (int is_done = 1; is_done != 0 && !sending_.empty();) {
    MPI_Test(&sending_.front().request, &is_done, MPI_STATUS_IGNORE);
    if (is_done != 0) sending_.pop_front();
  }
  auto& [bytes, request] = sending_.emplace_back(Sending{Json::to_cbor(body)});
  MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, message_tag, ranks,
            &request);
}

std::optional<Channel::Message> Channel::try_receive(int from) {
  int has_come = 0;
  MPI_Status status{};
  MPI_Iprobe(from, message_tag, communicator(), &has_come, &status);
  if (has_come == 0) return std::nullopt;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  std::vector<std::uint8_t> bytes(size);
  MPI_Recv(bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, message_tag, communicator_,
           MPI_STATUS_IGNORE);
  return Message{status.MPI_SOURCE, Json::from_cbor(bytes)};
}

Channel::Message Channel::receive(int from) {
  for (;;) {
    if (std::optional<Message> message = try_receive(from)) return std::move(*message);
  }
}

void Channel::close() {
  for (Sending& each : sending_) MPI_Wait(&each.request, MPI_STATUS_IGNORE);
  sending_.clear();
  MPI_Comm_free(&communicator_);
}

Json reply_with_error() {
  const auto reply = [](const char* kind, const char* what) {
    return Json{{"error", kind}, {"what", what}};
  };
  try {
    throw;
  } catch (const CudaError& error) {
    return reply("cuda", error.what());
  } catch (const OutOfMemory& error) {
    return reply("memory", error.what());
  } catch (const std::bad_alloc&) {
    return reply("memory", "the host is out of memory");
  } catch (const NoDevice& error) {
    return reply("no device", error.what());
  } catch (const InputError& error) {
    return reply("input", error.what());
  } catch (const std::exception& error) {
    return reply("other", error.what());
  } catch (...) {
    return reply("other", "the job threw something that is no std::exception");
  }
}

void rethrow_error(const Channel::Message& reply) {
  if (!reply.body.contains("error")) return;
  const Json& kind = reply.body["error"];
  const std::string what =
      fmt::format("on rank {}: {}", reply.from, reply.body["what"].get<std::string>());
  if (kind == "cuda") throw CudaError(what);
  if (kind == "memory") throw OutOfMemory(what);
  if (kind == "no device") throw NoDevice(what);
  if (kind == "input") throw InputError(what);
  throw std::runtime_error(what);
}

}  // namespace overlap::remote
