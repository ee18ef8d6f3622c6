// Nothing to gain: it sends a little, and launches a graph of long kernels again and again.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  const HostArray bodies{250'000, form.pin};
  const DeviceArray buffer{bodies.size()};
  const Stream stream;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t steps = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int step = 0; step < 10; ++step) launch_mix(buffer, buffer, 40'000, stream);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&steps, graph, 0));

  timed([&] {
    COPY(buffer, bodies, stream);
    for (int launch = 0; launch < 10; ++launch) check(cudaGraphLaunch(steps, stream));
    COPY(bodies, buffer, stream);
    check(cudaStreamSynchronize(stream));
  });
  check(cudaGraphExecDestroy(steps));
  check(cudaGraphDestroy(graph));
  return bodies.sum();
}
