! SPDX-License-Identifier: MIT
! A module's procedure with an OpenMP loop, below an array that is too large to copy.
module grid
contains
  subroutine relax(cells)
    real(8), intent(inout) :: cells(:)
    integer :: i, step
    !$omp parallel do num_threads(2) private(step)
    do i = 1, size(cells)
      do step = 1, 100
        cells(i) = cells(i) * 0.5d0 + step ! the hot line
      end do
    end do
  end subroutine
end module

subroutine solve()
  use grid
  real(8) :: cells(20000)
  cells = 1
  call relax(cells)
  if (cells(7) < 0) print *, cells(7)
end subroutine

program modules
  call solve()
end program
