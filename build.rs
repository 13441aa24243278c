//! Lessons and kernels are embedded folder by folder, so a new file there must rebuild the binary.

fn main() {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-changed=lessons");
}
