#include "overlap/records/profile_file.hpp"

#include "overlap/records/parts_json.hpp"

namespace overlap {
namespace {

constexpr std::size_t profile_version = 1;

Json path_json(const PathProfile& path) {
  Json beside;
  for (const Path other : path_names.values()) {
    beside[std::string{path_names[other]}] = to_json_value(path.beside[other]);
  }
  Json sweep = Json::array();
  for (const auto& [size, transfers, time] : path.sweep) {
    sweep.push_back({{"bytes", size.count()},
                     {"transfers", transfers},
                     {"median_s", to_json_value(time.median)},
                     {"lower_quartile_s", to_json_value(time.lower)},
                     {"upper_quartile_s", to_json_value(time.upper)}});
  }
  const SizeRange range = path.range();
  return {{"latency_s", to_json_value(path.fit.latency)},
          {"bytes_per_s", to_json_value(path.fit.rate)},
          {"gap_s", to_json_value(path.fit.gap)},
          {"fit_error", rounded(path.fit.error)},
          {"smallest_bytes", range.smallest.count()},
          {"largest_bytes", range.largest.count()},
          {"bytes_per_s_beside", beside},
          {"queueing_s", to_json_value(path.queueing)},
          {"sweep", sweep}};
}

PathProfile read_path(const Field& field) {
  PathProfile path{{field["latency_s"].duration(), field["bytes_per_s"].rate(),
                    field["gap_s"].seconds(), field["fit_error"].number(0, 1e6)}};
  for (const Path other : path_names.values()) {
    path.beside[other] = field["bytes_per_s_beside"][path_names[other]].rate();
  }
  if (const auto queueing = field.find("queueing_s")) path.queueing = queueing->seconds();
  for (const Field& point : field["sweep"].items()) {
    path.sweep.push_back({point["bytes"].bytes(1),
                          point["transfers"].whole(1, 1'000'000),
                          {point["median_s"].duration(), point["lower_quartile_s"].duration(),
                           point["upper_quartile_s"].duration()}});
  }
  return path;
}

Json overheads_json(const Overheads& overheads) {
  Json object;
  for (const auto& [name, member] : overhead_fields) {
    object[std::string{name} + "_s"] = to_json_value(overheads.*member);
  }
  return object;
}

Overheads read_overheads(const Field& field) {
  Overheads overheads;
  for (const auto& [name, member] : overhead_fields) {
    const std::string key = std::string{name} + "_s";
    const bool is_optional =
        member == &Overheads::copy_wait || member == &Overheads::enqueue_embedded;
    if (!is_optional || field.find(key)) overheads.*member = field[key].seconds();
  }
  // A profile may give one cost for all waits.
  if (!field.find("copy_wait_s")) overheads.copy_wait = overheads.wait;
  return overheads;
}

Json shared_link_json(const SharedLink& link) {
  return {{"gpus", link.gpus},
          {"kept_in", rounded(link.kept_in)},
          {"kept_out", rounded(link.kept_out)}};
}

SharedLink read_shared_link(const Field& field) {
  return {field["gpus"].whole(1, 1024), field["kept_in"].number(1e-6, 1),
          field["kept_out"].number(1e-6, 1)};
}

std::vector<SizedPoint> read_sized_points(const std::optional<Field>& list) {
  std::vector<SizedPoint> points;
  if (!list) return points;
  for (const Field& point : list->items()) {
    const auto [in, out] = read_rates(point);
    points.push_back({point["bytes"].bytes(1), in, out});
  }
  return points;
}

std::vector<SizedGain> read_gains(const std::optional<Field>& list) {
  std::vector<SizedGain> gains;
  if (!list) return gains;
  for (const Field& point : list->items()) {
    gains.push_back({point["bytes"].bytes(1), point["gain"].number(1, 1e6)});
  }
  return gains;
}

/// Without one of these, the model leaves that effect out.
void read_optional_fields(const Field& root, Profile& profile) {
  profile.duplex_copies = read_sized_points(root.find("duplex_copies"));
  profile.in_place_copies = read_sized_points(root.find("in_place_copies"));
  profile.misaligned_sizes = read_sized_points(root.find("misaligned_sizes"));
  profile.read_back = read_gains(root.find("read_back"));
  profile.misaligned_pressure = read_gains(root.find("misaligned_pressure"));
  if (const auto size = root.find("embedded_copy_bytes"))
    profile.embedded_copy_limit = size->bytes();
  if (const auto share = root.find("lone_lockstep")) profile.lone_lockstep = share->number(0, 1);
  if (const auto share = root.find("convoy")) profile.convoy = share->number(0, 1);
  if (const auto time = root.find("line_queue_s")) profile.line_queue = time->seconds();
  if (const auto time = root.find("paced_queueing_s")) profile.paced_queueing = time->seconds();
  if (const auto time = root.find("plain_call_s")) profile.plain_call = time->seconds();
  if (const auto time = root.find("launch_stall_s")) profile.launch_stall = time->seconds();
  if (const auto share = root.find("sparse_misaligned_cost"))
    profile.sparse_misaligned_cost = share->number(0, 1);
  if (const auto link = root.find("shared_link")) profile.shared_link = read_shared_link(*link);
}

template <class T, class Write>
Json list_json(const std::vector<T>& items, const Write& write) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(write(item));
  return list;
}

}  // namespace

std::string to_text(const ProfileRecord& record) {
  const Profile& profile = record.profile;
  Json paths;
  for (const Path path : path_names.values()) {
    paths[std::string{path_names[path]}] = path_json(profile.paths[path]);
  }
  const auto mix = [](const Duplex& point) { return rates_json(point.in, point.out); };
  const auto paced = [](const PacedPoint& point) {
    return rates_json(point.achieved.in, point.achieved.out,
                      {{"offered_bytes_per_s", to_json_value(point.offered)}});
  };
  const auto pitched = [](const PitchedPoint& point) {
    return rates_json(point.in, point.out, {{"row_bytes", point.row.count()}});
  };
  const auto sized = [](const SizedPoint& point) {
    return rates_json(point.in, point.out, {{"bytes", point.size.count()}});
  };
  const auto gain = [](const SizedGain& point) {
    return Json{{"bytes", point.size.count()}, {"gain", rounded(point.gain)}};
  };
  Json file{
      {"format", profile_format},
      {"version", profile_version},
      {"origin", origin_json(record.origin)},
      {"device_class", device_class_names[profile.device_class]},
      {"copy_hidden_by_kernel", rounded(profile.copy_hidden_by_kernel)},
      {"pinning_bytes_per_s", to_json_value(profile.pinning)},
      {"registering_bytes_per_s", to_json_value(profile.registering)},
      {"paths", paths},
      {"duplex_copies", list_json(profile.duplex_copies, sized)},
      {"in_place_copies", list_json(profile.in_place_copies, sized)},
      {"read_back", list_json(profile.read_back, gain)},
      {"mapped_mixes", list_json(profile.mapped_mixes, mix)},
      {"paced_stores", list_json(profile.paced_stores, paced)},
      {"paced_queueing_s", to_json_value(profile.paced_queueing)},
      {"pitched_copies", list_json(profile.pitched_copies, pitched)},
      {"misaligned", mix(profile.misaligned)},
      {"misaligned_sizes", list_json(profile.misaligned_sizes, sized)},
      {"sparse_misaligned_cost", rounded(profile.sparse_misaligned_cost)},
      {"misaligned_pressure", list_json(profile.misaligned_pressure, gain)},
      {"gathers_per_s", rounded(profile.gathers_per_second)},
      {"inline_copy_bytes", profile.inline_copy_limit.count()},
      {"embedded_copy_bytes", profile.embedded_copy_limit.count()},
      {"crowd_lockstep", rounded(profile.crowd_lockstep)},
      {"lone_lockstep", rounded(profile.lone_lockstep)},
      {"convoy", rounded(profile.convoy)},
      {"line_queue_s", to_json_value(profile.line_queue)},
      {"launch_stall_s", to_json_value(profile.launch_stall)},
      {"plain_call_s", to_json_value(profile.plain_call)},
      {"overheads",
       {{"streams", overheads_json(profile.streams)}, {"graph", overheads_json(profile.graph)}}},
      {"margins",
       {{"low", rounded(profile.margins.low)}, {"high", rounded(profile.margins.high)}}}};
  if (profile.shared_link.gpus > 1) file["shared_link"] = shared_link_json(profile.shared_link);
  return dump(file, 4);
}

ProfileRecord parse_profile(const Document& document) {
  const JsonFile file{document};
  const Field root = file.header(profile_format, profile_version);
  Profile profile;
  for (const Path path : path_names.values()) {
    profile.paths[path] = read_path(root["paths"][path_names[path]]);
  }
  for (const Field& mix : root["mapped_mixes"].items()) {
    profile.mapped_mixes.push_back(read_rates(mix));
  }
  for (const Field& point : root["paced_stores"].items()) {
    profile.paced_stores.push_back({point["offered_bytes_per_s"].rate(), read_rates(point)});
  }
  for (const Field& point : root["pitched_copies"].items()) {
    const auto [in, out] = read_rates(point);
    profile.pitched_copies.push_back({point["row_bytes"].bytes(1), in, out});
  }
  profile.misaligned = read_rates(root["misaligned"]);
  profile.gathers_per_second = root["gathers_per_s"].number(1, 1e18);
  profile.device_class = root["device_class"].one_of(device_class_names);
  profile.copy_hidden_by_kernel = root["copy_hidden_by_kernel"].number(0, 1);
  profile.pinning = root["pinning_bytes_per_s"].rate();
  profile.registering = root["registering_bytes_per_s"].rate();
  profile.inline_copy_limit = root["inline_copy_bytes"].bytes();
  profile.crowd_lockstep = root["crowd_lockstep"].number(0, 1);
  profile.streams = read_overheads(root["overheads"]["streams"]);
  profile.graph = read_overheads(root["overheads"]["graph"]);
  profile.margins = {root["margins"]["low"].number(0, 1), root["margins"]["high"].number(1, 1e6)};
  read_optional_fields(root, profile);
  return {read_origin(root["origin"]), std::move(profile)};
}

}  // namespace overlap
