#!/usr/bin/env bash
# Usage: missing_packages.sh PACKAGE...
# The scripts' set-up, on a machine that lacks those packages and cannot install any.
set -euo pipefail
# shellcheck source=common.sh
source "$(dirname "$0")/../../scripts/common.sh"

lacking=" $* "
is_met() { [[ $lacking != *" $1 "* ]]; }
PATH='' install_missing "${to_build[@]}"
echo "the build starts"
