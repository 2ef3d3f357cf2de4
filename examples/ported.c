// A program in rocSPARSE's words, which takes triplets to ELL and multiplies. Only its
// include, its handle and its memory calls are Stipple's own.
#include <stdio.h>
#include <stdlib.h>
#include <stipple/rocsparse_names.h>

enum { rows = 3, cols = 4, entries = 6 };

static rocsparse_handle handle;

static void check(rocsparse_status status) {
  if (status != rocsparse_status_success) {
    fprintf(stderr, "%s\n", stipple_get_last_error());
    exit(EXIT_FAILURE);
  }
}

// A program for a GPU alone may use cudaMalloc and cudaMemcpy instead.
static void* on_device(size_t bytes, const void* contents) {
  void* array = NULL;
  check(stipple_malloc(handle, &array, bytes));
  if (contents != NULL) {
    check(stipple_upload(handle, array, contents, bytes));
  }
  return array;
}

int main(void) {
  const rocsparse_int row_of[entries] = {0, 0, 0, 1, 2, 2};
  const rocsparse_int column_of[entries] = {0, 1, 3, 1, 0, 2};
  const double value_of[entries] = {1, 2, 3, 4, 5, 6};
  const double x_values[cols] = {1, 10, 100, 1000};
  const double alpha = 1;
  const double beta = 0;

  rocsparse_mat_descr descr = NULL;
  check(stipple_create_best_handle(&handle));
  check(rocsparse_create_mat_descr(&descr));

  const rocsparse_int* columns = on_device(sizeof column_of, column_of);
  const double* values = on_device(sizeof value_of, value_of);
  rocsparse_int* offsets = on_device((rows + 1) * sizeof *offsets, NULL);
  check(rocsparse_coo2csr(handle, on_device(sizeof row_of, row_of), entries, rows, offsets,
                          rocsparse_index_base_zero));

  rocsparse_int width = 0;
  check(rocsparse_csr2ell_width(handle, rows, descr, offsets, descr, &width));
  rocsparse_int* ell_columns = on_device(sizeof *ell_columns * rows * width, NULL);
  double* ell_values = on_device(sizeof *ell_values * rows * width, NULL);
  check(rocsparse_dcsr2ell(handle, rows, descr, values, offsets, columns, descr, width, ell_values,
                           ell_columns));

  double result[rows];
  double* y = on_device(sizeof result, NULL);
  check(rocsparse_dellmv(handle, rocsparse_operation_none, rows, cols, &alpha, descr, ell_values,
                         ell_columns, width, on_device(sizeof x_values, x_values), &beta, y));
  check(stipple_download(handle, result, y, sizeof result));

  rocsparse_int counted = 0;
  check(rocsparse_ell2csr_nnz(handle, rows, cols, descr, width, ell_columns, descr, offsets,
                              &counted));
  printf("%d entries, width %d, y = %g %g %g\n", counted, width, result[0], result[1], result[2]);

  check(rocsparse_destroy_mat_descr(descr));
  check(rocsparse_destroy_handle(handle));
  return counted == entries && result[0] == 3021 && result[1] == 40 && result[2] == 605
             ? EXIT_SUCCESS
             : EXIT_FAILURE;
}
