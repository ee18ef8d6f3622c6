#include "plots/advice_file.hpp"

#include "overlap/plan/errors.hpp"
#include "plots/advice_page.hpp"
#include "traces/advice/perfetto.hpp"
#include "traces/files/trace_file.hpp"

namespace overlap::plots {

AdvisedFile::AdvisedFile(std::string path, const traces::AdviceQuestion& question,
                         std::vector<traces::Tenant>* tenants)
    : source(std::move(path)) {
  traces::Trace trace = traces::read_trace(source);
  try {
    if (tenants != nullptr) tenants->emplace_back(trace, question);
    answer = traces::advise(trace, question);
  } catch (const InputError& error) {
    throw InputError(source + ": " + error.what());
  }
  texts = std::move(trace.texts);
}

std::string AdvisedFile::drawn_for(const std::filesystem::path& name) const {
  const bool is_json = name.extension() == ".json" || name.stem().extension() == ".json";
  return is_json ? traces::to_perfetto(answer, texts) : advice_page(answer, source, texts);
}

}  // namespace overlap::plots
