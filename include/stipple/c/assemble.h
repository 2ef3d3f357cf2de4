// Matrices from insertions and from files. Their descriptors own their arrays, in the handle's
// memory. All wait.
#ifndef STIPPLE_T

/// `expected_entries` is room to take at once, and may be zero.
STIPPLE_API stipple_status stipple_create_assembler(stipple_handle handle,
                                                    stipple_assembler* assembler, int64_t rows,
                                                    int64_t cols, int64_t expected_entries,
                                                    stipple_index_base idx_base,
                                                    stipple_datatype data_type);
STIPPLE_API stipple_status stipple_destroy_assembler(stipple_assembler assembler);

/// Copies triplets in any order, from host or device memory as `where` says. A batch with an entry
/// outside the matrix is refused whole.
STIPPLE_API stipple_status stipple_insert(stipple_handle handle, stipple_assembler assembler,
                                          int64_t count, const void* row_ind, const void* col_ind,
                                          const void* values, stipple_indextype idx_type,
                                          stipple_pointer_mode where);
/// The same for `count` dense element matrices, each with its own row and column indices.
STIPPLE_API stipple_status stipple_insert_blocks(stipple_handle handle, stipple_assembler assembler,
                                                 int64_t count, stipple_direction dir,
                                                 int64_t row_block_dim, int64_t col_block_dim,
                                                 const void* row_ind, const void* col_ind,
                                                 const void* values, stipple_indextype idx_type,
                                                 stipple_pointer_mode where);
/// Forgets the insertions since the last assembly or refill.
STIPPLE_API stipple_status stipple_discard_insertions(stipple_assembler assembler);

/// Turns the insertions into a matrix, and freezes its pattern. `format` is "csr", "sliced-ell",
/// "bsr" or any other of Stipple's; the block dimensions are zero unless it has blocks.
STIPPLE_API stipple_status stipple_assemble(stipple_handle handle, stipple_assembler assembler,
                                            const char* format, int64_t row_block_dim,
                                            int64_t col_block_dim, stipple_repeats repeats,
                                            stipple_indextype idx_type, stipple_spmat_descr* descr);
/// Replaces that matrix's values by the insertions since, which lie in its pattern. A packed copy
/// is updated too.
STIPPLE_API stipple_status stipple_refill(stipple_handle handle, stipple_assembler assembler,
                                          stipple_spmat_descr descr);

/// Matrix Market, Harwell-Boeing or Rutherford-Boeing, plain or gzipped, as CSR with base zero.
STIPPLE_API stipple_status stipple_read_matrix(stipple_handle handle, const char* path,
                                               stipple_indextype idx_type,
                                               stipple_datatype data_type,
                                               stipple_spmat_descr* descr);
STIPPLE_API stipple_status stipple_read_vector(stipple_handle handle, const char* path,
                                               stipple_datatype data_type,
                                               stipple_dnvec_descr* descr);
/// The name's ending chooses the file's format. A failure leaves the old file whole.
STIPPLE_API stipple_status stipple_write_matrix(stipple_handle handle, const char* path,
                                                stipple_const_spmat_descr descr);
STIPPLE_API stipple_status stipple_write_vector(stipple_handle handle, const char* path,
                                                stipple_const_dnvec_descr descr);

#endif
