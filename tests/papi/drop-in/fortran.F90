! SPDX-License-Identifier: MIT
! Counts the branches of a loop, in millions.  Unoptimised, each round has two.
program fortran
  implicit none
  include 'f90papi.h'
  integer :: status = PAPI_VER_CURRENT, set = PAPI_NULL, i
  integer(8) :: values(1)

  call PAPIF_library_init(status)
  call PAPIF_create_eventset(set, status)
  call PAPIF_add_named_event(set, 'PAPI_BR_INS', status)
  call PAPIF_start(set, status)
  do i = 1, 1000000
  end do
  call PAPIF_stop(set, values, status)
  print '(i0, 1x, i0)', status, values(1) / 1000000
end program
