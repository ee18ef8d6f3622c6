#include "traces/advice/words.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/quantity.hpp"

namespace overlap::traces {
namespace {

constexpr std::size_t most_sites = 6;

struct Fix {
  std::string_view cuda;
  std::string_view pytorch;
};

/// By `Change`.
constexpr std::array<Fix, change_names.names.size()> fixes{{
    {R"(cudaHostRegister(host, bytes, cudaHostRegisterDefault);  // once; or allocate with cudaMallocHost
...
cudaHostUnregister(host);)",
     R"(x = x.pin_memory()  # once; or DataLoader(..., pin_memory=True)
out = torch.empty(shape, pin_memory=True)  # once, and then out.copy_(y) in place of y.cpu())"},
    {R"(for (i = 0; i < n; ++i) memcpy(packed + i * size, pieces[i], size);  // unless they lie together
cudaMemcpy(device, packed, n * size, cudaMemcpyHostToDevice);)",
     R"(parts = torch.stack(pieces).to("cuda").unbind()  # in place of a .to() for each
values = torch.stack(results).cpu()  # after the loop, in place of an .item() for each)"},
    {R"(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice);  // once, before the loop
for (...) kernel<<<...>>>(device);
cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost);  // once, if the host needs it)",
     R"(table = table.to("cuda")  # once, before the loop
for batch in batches:
    state = step(state, table, batch)  # with no .cpu() between the steps)"},
    {R"(cudaMalloc(&scratch, largest);  // before the loop; or cudaMallocAsync, which pools
for (...) kernel<<<...>>>(scratch);
cudaFree(scratch);)",
     R"(buffer = torch.empty(largest, device="cuda")  # before the loop
for batch in batches:
    buffer[: len(batch)].copy_(batch)  # and no torch.cuda.empty_cache())"},
    {R"(for (i = 0; i < n; ++i) {  // over iterations, or over the chunks of one step
  s = i % 3;  // each stream has buffers of its own
  cudaStreamSynchronize(stream[s]);
  cudaMemcpyAsync(device[s], in[i], bytes, cudaMemcpyHostToDevice, stream[s]);
  kernel<<<grid, block, 0, stream[s]>>>(device[s]);
  cudaMemcpyAsync(out[i], device[s], bytes, cudaMemcpyDeviceToHost, stream[s]);
}
cudaDeviceSynchronize();)",
     R"(streams = [torch.cuda.Stream() for _ in range(3)]
for i, batch in enumerate(batches):
    streams[i % 3].synchronize()
    with torch.cuda.stream(streams[i % 3]):
        out[i].copy_(model(batch.to("cuda", non_blocking=True)), non_blocking=True)
torch.cuda.synchronize())"},
    {R"(for (...) kernel<<<...>>>(...);  // a stream keeps them in order
cudaDeviceSynchronize();  // once, before the host reads the result)",
     R"(x = x.to("cuda", non_blocking=True)  # a plain .to() ends with a sync
y = model(x)  # with no torch.cuda.synchronize() after it)"},
}};

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string phrase(Change change, const Effect& effect, const Outcome& outcome) {
  switch (change) {
    case Change::Pin: return "pin " + counted(outcome.pinning->buffers, "buffer", "buffers");
    case Change::Batch: return fmt::format("batch {} small copies", effect.count);
    case Change::Keep:
      return "keep data on the GPU in place of " + counted(effect.count, "copy", "copies");
    case Change::Reuse: return fmt::format("reuse memory in place of {} allocations", effect.count);
    case Change::Overlap:
      return effect.count > 0 ? fmt::format("overlap {} iterations", effect.count)
                              : fmt::format("overlap the chunks of {}",
                                            counted(effect.chunked, "step", "steps"));
    case Change::Unsync: return "drop " + counted(effect.count, "sync", "syncs");
  }
  return {};
}

void add_assumptions(std::vector<std::string>& assumes, Change change, const Effect& effect,
                     const Outcome& outcome, const Trace& trace, bool is_proven) {
  const auto assume = [&](bool applies, const char* text) {
    if (applies) assumes.emplace_back(text);
  };
  const bool is_foreign = trace.source != Source::Overlap;
  switch (change) {
    case Change::Pin:
      return assume(is_foreign,
                    "copies of one size use one buffer, since the trace has no addresses");
    case Change::Batch:
      return assume(true,
                    "the host has the small inputs early, and can wait for the small results");
    case Change::Keep:
      assume(
          !is_proven,
          "these copies carry what they did before, which `overlap record --contents` can prove");
      return assume(outcome.repeats->has_round_trips,
                    "the host does not read what it sends straight back");
    case Change::Reuse:
      return assume(is_foreign, "one allocation can serve them all, since the trace has no sizes");
    case Change::Overlap:
      assume(effect.count > 0, "no iteration needs the host to have seen the last one's result");
      return assume(effect.chunked > 0,
                    "the kernels can work on one chunk of their data at a time");
    case Change::Unsync:
      return assume(true,
                    "the host uses no mapped memory between the syncs, and leaves alone what is "
                    "being copied");
  }
}

}  // namespace

void put_in_words(Advice& advice, const Outcome& outcome, const Trace& trace, bool is_proven) {
  std::vector<std::string> phrases;
  std::map<Index, Seconds> sites;
  for (const auto& [change, effect] : outcome.effects) {
    phrases.push_back(phrase(change, effect, outcome));
    add_assumptions(advice.assumes, change, effect, outcome, trace, is_proven);
    for (const auto& [site, time] : effect.sites) sites[site] = std::max(sites[site], time);
  }
  if (phrases.size() > 1) phrases.back().insert(0, "and ");
  advice.summary = fmt::format("{}", fmt::join(phrases, ", "));
  std::vector<std::pair<Index, Seconds>> costliest{sites.begin(), sites.end()};
  std::ranges::stable_sort(costliest, std::greater{}, [](const auto& site) { return site.second; });
  costliest.resize(std::min(most_sites, costliest.size()));
  for (const auto& site : costliest) advice.sites.push_back(trace.texts[site.first]);
}

std::string_view fix_for(Change change, bool is_python) {
  const Fix& fix = fixes[static_cast<std::size_t>(change)];
  return is_python ? fix.pytorch : fix.cuda;
}

std::string headline(const TraceAnswer& answer) {
  const Use use = answer.limit();
  const Seconds most = answer.spent[static_cast<std::size_t>(use)];
  const bool is_wait =
      use == Use::PageableCopies || use == Use::PinnedCopies || use == Use::Allocations;
  return fmt::format("{}, of which {:.0f}% {} {}.", formats::format_time(answer.replayed),
                     most > Seconds{} ? 100 * (most / answer.replayed) : 0,
                     is_wait ? "waits on" : "is", use_words[use]);
}

std::string title_of_prediction(const TraceAnswer& answer) {
  return "predicted: " + (answer.advice.empty() ? "unchanged" : answer.advice.front().summary);
}

std::string range_of_time(const Advice& advice, const TraceAnswer& answer) {
  std::string range =
      fmt::format("{} to {}", formats::format_time(advice.low), formats::format_time(advice.high));
  if (advice.once <= Seconds{}) return range;
  return fmt::format("{}, {} {} to pin, once", range, answer.counts_once ? "with" : "after",
                     formats::format_time(advice.once));
}

std::vector<std::string> conditions_of(const Advice& advice) {
  if (advice.assumes.empty()) return {"the trace proves that this can be done"};
  std::vector<std::string> conditions = advice.assumes;
  for (std::string& condition : conditions) condition.insert(0, "if ");
  return conditions;
}

std::string nothing_to_gain(const TraceAnswer& answer) {
  constexpr std::array<std::string_view, use_names.names.size()> limits{
      "the kernels", "the bus", "the bus", "the allocations", "the host's calls", "the host"};
  return fmt::format("Nothing to gain: the limit is {}.",
                     limits[static_cast<std::size_t>(answer.limit())]);
}

std::string verdict_on(const Advice& advice, const TraceAnswer& answer) {
  if (advice.changes.count() > 1 && advice.with_fewer < answer.replayed) {
    return fmt::format("this would {} pinning alone, at {}",
                       advice.predicted > advice.with_fewer ? "be slower than" : "add little to",
                       formats::format_time(advice.with_fewer));
  }
  const Seconds saving =
      answer.replayed - advice.predicted + (answer.counts_once ? advice.once : Seconds{});
  std::string verdict = advice.predicted > 1.02 * answer.replayed ? "this would make it slower"
                                                                  : "it would change little";
  if (advice.once > Seconds{} && saving > 0.02 * answer.replayed) {
    verdict += fmt::format(
        ": pinning takes {} to save {}, so it pays from {:.0f} runs on the same buffers",
        formats::format_time(advice.once), formats::format_time(saving),
        std::floor(advice.once / saving) + 1);
  }
  return verdict;
}

}  // namespace overlap::traces
