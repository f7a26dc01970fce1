! SPDX-License-Identifier: MIT
! Each of three threads makes 1,000 additions in a region whose name has trailing blanks.
program marked
  implicit none
  character(len=20) :: name = "sum"

  !$omp parallel num_threads(3)
  call pfg_region_begin(name)
  call add()
  call pfg_region_end("sum")
  !$omp end parallel
contains
  subroutine add()
    double precision, volatile :: total
    integer :: i

    total = 0
    do i = 1, 1000
      total = total + 1
    end do
  end subroutine
end program
