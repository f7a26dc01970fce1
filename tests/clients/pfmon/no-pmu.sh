#!/bin/bash
# SPDX-License-Identifier: MIT
# In a guest without a PMU.
. tests/clients/pfmon/common.sh

refused 'PMU' touch "$work/ran"
tap_ok "the command does not run" test ! -e "$work/ran"
tap_ok "saved results can still be read" pfmon --report tests/clients/pfmon/saved.json
tap_done
