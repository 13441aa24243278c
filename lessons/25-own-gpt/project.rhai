host_files = #{
    "layers.cuh": read_text("project-layers.cuh"),
    "train.cu": read_text("project-train.txt"),
    "Makefile": read_text("project.mk"),
    "README.md": read_text("project-readme.md"),
}

// The files of a project that trains the GPT with the kernels now defined.
fn project(text) {
    host_files + #{
        "kernels/add.cuh": cuda_header(add_arrays, clear),
        "kernels/gelu.cuh": cuda_header(gelu_forward, gelu_backward),
        "kernels/embedding.cuh": cuda_header(embed, embed_backward),
        "kernels/norm.cuh": cuda_header(norm_forward, norm_backward,
                                        affine_forward, affine_backward),
        "kernels/attention.cuh": cuda_header(attend, attend_dq, attend_dkv),
        "kernels/dense.cuh": cuda_header(dense_forward, dense_dx, dense_dw,
                                         column_sums, product),
        "kernels/loss.cuh": cuda_header(loss_and_slopes),
        "kernels/adam.cuh": cuda_header(adam_update),
        "input.txt": text,
    }
}
