//! The `sterling` command.

mod cli;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // The parser makes millions of small allocations, and the C library's allocator is slow at that.
    let allocator = tree_sitter::Allocator {
        malloc: libmimalloc_sys::mi_malloc,
        calloc: libmimalloc_sys::mi_calloc,
        realloc: libmimalloc_sys::mi_realloc,
        free: libmimalloc_sys::mi_free,
    };
    // SAFETY: the four are of one family, no other thread runs yet, and nothing has been parsed.
    unsafe { tree_sitter::set_allocator(Some(allocator)) };
    cli::run().into()
}
