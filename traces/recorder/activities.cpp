#include <atomic>
#include <cstdlib>
#include <cstring>

#include "traces/recorder/cupti.hpp"
#include "traces/recorder/log_writer.hpp"

// CUPTI's newer structures only add to the ends of these, which CUDA 12.1 already has.

namespace overlap::recorder {
namespace {

using Kind = log::Activity::Kind;

constexpr std::size_t buffer_size = 1U << 20U;

template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

template <class Record>
void log_activity(const Record& record, Kind kind, std::uint64_t bytes, log::TextId name = 0,
                  bool pageable = false, std::uint32_t copies = 1) {
  // A forced flush also hands over what has not run yet.
  if (record.start == 0 || record.end < record.start) {
    ++std::atomic_ref{process_entry().timeless};
    return;
  }
  append(log::Activity{record.start, record.end, bytes, record.deviceId, record.streamId,
                       record.correlationId, name, kind, pageable, copies});
}

/// CUDA 12.8 added batches, and the field that counts their copies.
std::uint32_t copies_in([[maybe_unused]] const CUpti_ActivityMemcpy5& copy) {
#if CUDA_VERSION >= 12080
  static const bool has_count = [] {
    std::uint32_t version = 0;
    return cuptiGetVersion(&version) == CUPTI_SUCCESS && version >= 26;
  }();
  if (has_count) return reinterpret_cast<const CUpti_ActivityMemcpy6&>(copy).copyCount;
#endif
  return 1;
}

void log_copy(const CUpti_ActivityMemcpy5& copy) {
  const auto log_as = [&](Kind kind, std::uint8_t host_memory) {
    log_activity(copy, kind, copy.bytes, 0, host_memory == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                 copies_in(copy));
  };
  switch (copy.copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return log_as(Kind::H2D, copy.srcKind);
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return log_as(Kind::D2H, copy.dstKind);
    default: return log_activity(copy, Kind::DeviceCopy, copy.bytes);
  }
}

void log_device(const CUpti_ActivityDevice4& device) {
  log::Device entry{device.id, text_id(device.name), device.globalMemorySize, {}};
  const CUuuid uuid = device.isMigEnabled != 0 ? device.migUuid : device.uuid;
  std::memcpy(entry.uuid.data(), uuid.bytes, entry.uuid.size());
  append(entry);
}

/// The driver's own overheads, such as loading a module, are the program's with or without us.
void log_overhead(const CUpti_ActivityOverhead& overhead) {
  const CUpti_ActivityOverheadKind kind = overhead.overheadKind;
  const bool is_ours = kind == CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH ||
                       kind == CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION ||
                       kind == CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE;
  if (is_ours && overhead.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD)
    append(log::Pause{overhead.start, overhead.end, overhead.objectId.pt.threadId});
}

void log_record(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
      const auto& kernel = as<CUpti_ActivityKernel9>(record);
      return log_activity(kernel, Kind::Kernel, 0,
                          text_id(kernel.name != nullptr ? kernel.name : ""));
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY: return log_copy(as<CUpti_ActivityMemcpy5>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto& copy = as<CUpti_ActivityMemcpyPtoP4>(record);
      return log_activity(copy, Kind::DeviceCopy, copy.bytes);
    }
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& memset = as<CUpti_ActivityMemset4>(record);
      return log_activity(memset, Kind::Memset, memset.bytes);
    }
    case CUPTI_ACTIVITY_KIND_DEVICE: return log_device(as<CUpti_ActivityDevice4>(record));
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return log_overhead(as<CUpti_ActivityOverhead>(record));
    default: return;
  }
}

void CUPTIAPI give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_size));
  *size = *buffer != nullptr ? buffer_size : 0;
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t used) {
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    log_record(*record);
  }
  std::free(buffer);
  std::size_t dropped = 0;
  cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  std::atomic_ref{process_entry().dropped} += dropped;
}

}  // namespace

void record_activities() {
  check_cupti(cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM));
  check_cupti(cuptiActivityRegisterTimestampCallback(now));
  check_cupti(cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
        CUPTI_ACTIVITY_KIND_OVERHEAD}) {
    check_cupti(cuptiActivityEnable(kind));
  }
}

}  // namespace overlap::recorder
