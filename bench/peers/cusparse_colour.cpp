#include "peers/cusparse_library.hpp"
#include "peers/ordering.hpp"

namespace stipple::bench {

peer cusparse_colour_peer(const ordering_task& task, void* stream) {
  return {
      "cusparse_csrcolor", [=]() -> call {
        cusparseColorInfo_t raw = nullptr;
        check_cusparse(STIPPLE_CUSPARSE(cusparseCreateColorInfo)(&raw), "cusparseCreateColorInfo");
        const std::shared_ptr<cusparseColorInfo> info(raw,
                                                      STIPPLE_CUSPARSE(cusparseDestroyColorInfo));
        return [task, info, handle = cusparse_handle(stream), general = cusparse_general_matrix(0),
                csrcolor = STIPPLE_CUSPARSE(cusparseDcsrcolor)] {
          const auto& a = task.matrix;
          const double all_rows = 1;
          int count = 0;
          check_cusparse(csrcolor(handle, static_cast<int>(a.rows), static_cast<int>(a.nnz),
                                  general.get(), a.values, a.offsets, a.columns, &all_rows, &count,
                                  task.colours, task.permutation, info.get()),
                         "csrcolor");
        };
      }};
}

}  // namespace stipple::bench
