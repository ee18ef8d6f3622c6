#include "remote/served_plan.hpp"

#include <algorithm>

#include "plan/checker.hpp"
#include "plan/composite.hpp"
#include "strategies/strategy.hpp"

namespace overlap::remote {
namespace {

std::shared_ptr<const Problem> merged(const std::vector<ServedJob*>& jobs) {
  if (jobs.size() == 1) return jobs.front()->served.problem;
  std::vector<plan::Composite::Task> tasks;
  tasks.reserve(jobs.size());
  for (const ServedJob* job : jobs)
    tasks.push_back({"rank " + std::to_string(job->client), job->served.problem});
  return std::make_shared<plan::Composite>(plan::Composite::of_jobs(std::move(tasks)));
}

}  // namespace

/// One run's exchange with each client.
class ServedPlan::Feed final : public plan::Gate {
 public:
  /// Tells the job's client what to send, starting with the kept inputs that are out of date.
  void add(ServedJob& job, const Transfers& transfers, Channel& channel) {
    const Arrays arrays = job.served.arrays();
    std::vector<BufferId> stale;
    Json inputs = Json::array();
    Json outputs = Json::array();
    for (BufferId id = 0; id < arrays.buffers.size(); ++id) {
      if (!arrays.buffers[id].never_crosses() || job.kept.contains(id)) continue;
      stale.push_back(id);
      inputs.push_back(to_message(id, arrays.buffers[id].whole()));
    }
    for (const auto& [id, buffer, region] : transfers.inputs)
      inputs.push_back(to_message(buffer, region));
    for (const auto& [id, buffer, region] : transfers.outputs)
      outputs.push_back(to_message(buffer, region));
    channel.send(job.client, {{"inputs", inputs}, {"outputs", outputs}});
    clients_.push_back(
        {job,
         transfers,
         std::move(stale),
         {channel, job.client, blocks_of(outputs, arrays), blocks_of(inputs, arrays)}});
  }

  void upload_kept(Engine& engine) {
    for (OfClient& each : clients_) {
      const Arrays arrays = each.job.served.arrays();
      for (std::size_t block = 0; block < each.stale.size(); ++block) {
        while (!each.exchange.has_received(block)) poll();
        const BufferId id = each.stale[block];
        each.job.kept.emplace(
            id, engine.upload({arrays.addresses[id], arrays.buffers[id].host_length().count()}));
      }
    }
  }

  void poll() override {
    is_done_ = true;
    for (OfClient& each : clients_) is_done_ &= each.exchange.poll();
  }

  bool may_start(plan::OperationId id) override {
    return std::ranges::all_of(clients_, [&](const OfClient& each) {
      const auto& inputs = each.transfers.inputs;
      const std::size_t needed =
          std::ranges::upper_bound(inputs, id, {}, &plan::Transfer::operation) - inputs.begin();
      return needed == 0 || each.exchange.has_received(each.stale.size() + needed - 1);
    });
  }

  void has_ended(plan::OperationId id) override {
    for (OfClient& each : clients_) {
      for (auto count = std::ranges::ssize(std::ranges::equal_range(each.transfers.outputs, id, {},
                                                                    &plan::Transfer::operation));
           count > 0; --count)
        each.exchange.release_next();
    }
  }

  void give_up() {
    for (OfClient& each : clients_) each.exchange.give_up();
  }
  void finish() {
    do {
      poll();
    } while (!is_done_);
  }

 private:
  struct OfClient {
    ServedJob& job;
    const Transfers& transfers;
    std::vector<BufferId> stale;
    Exchange exchange;
  };

  std::vector<OfClient> clients_;
  bool is_done_ = false;
};

ServedPlan::ServedPlan(std::vector<ServedJob*> jobs, const PlanRequest& request, Engine& engine)
    : jobs_(std::move(jobs)), request_(request), problem_(merged(jobs_)), transfers_(jobs_.size()) {
  const plan::Plan whole = strategies::make_plan(
      request.in_turn ? Strategy::Explicit : Strategy::Streams, *problem_,
      {.chunks = request.chunks, .budget = Bytes{request.budget}, .shares = request.shares});
  plan::require_safe(*problem_, whole);
  plan::Plan plan = plan::part_on(whole, request.part);
  if (plan.operations.empty()) return;
  add_transfers(plan, plan::BusDirection::H2D);
  add_transfers(plan, plan::BusDirection::D2H);
  execution_ = engine.prepare(*problem_, {problem_->buffers(), addresses()}, std::move(plan));
}

void ServedPlan::add_transfers(const plan::Plan& plan, plan::BusDirection direction) {
  const bool h2d = direction == plan::BusDirection::H2D;
  for (plan::Transfer transfer : plan::transfers_of(*problem_, plan, direction)) {
    // A batch has each job's buffers in turn.
    std::size_t job = 0;
    for (; transfer.buffer >= jobs_[job]->served.addresses.size(); ++job)
      transfer.buffer -= jobs_[job]->served.addresses.size();
    if (request_.in_turn) transfer.operation = h2d ? 0 : plan.operations.size() - 1;
    (h2d ? transfers_[job].inputs : transfers_[job].outputs).push_back(transfer);
  }
}

std::vector<std::byte*> ServedPlan::addresses() const {
  std::vector<std::byte*> all;
  for (const ServedJob* job : jobs_)
    std::ranges::copy(job->addresses_to_run(), std::back_inserter(all));
  return all;
}

void ServedPlan::run(Channel& channel, Engine& engine) {
  Feed feed;
  for (std::size_t job = 0; job < jobs_.size(); ++job)
    feed.add(*jobs_[job], transfers_[job], channel);
  Json reply;
  try {
    feed.upload_kept(engine);
    const Seconds kernels = execution_ ? execution_(addresses(), feed) : Seconds{};
    reply = {{"kernel_s", kernels.count()}, {"batch", jobs_.size()}};
  } catch (...) {
    reply = reply_with_error();
    feed.give_up();
  }
  feed.finish();
  for (const ServedJob* job : jobs_) channel.send(job->client, reply);
}

}  // namespace overlap::remote
