# pyproject.toml allows every release from 2.5 on. Given a version, find_package would accept only
# those of the same major version.
find_package(nanobind CONFIG REQUIRED)
if(nanobind_VERSION VERSION_LESS 2.5)
  message(FATAL_ERROR "The Python package needs nanobind 2.5 or later, and found ${nanobind_VERSION}")
endif()
