#pragma once

namespace overlap::kernels::seawater {

/// Density in kg/m^3, with its derivatives by temperature and by salinity in psu.
struct Density {
  double value;
  double by_temperature;
  double by_salinity;
};

/// The equation of state, summed term by term as it is published. It shares nothing with the
/// kernels' arrangement, so each checks the other. Takes degrees C, psu and dbar.
Density published_density(double temperature, double salinity, double pressure);

/// The same for a point of the ocean model, whose salinity is in g/g and whose inputs are clamped.
Density model_density(double temperature, double salinity, double pressure);

}  // namespace overlap::kernels::seawater
