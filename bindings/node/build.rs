//! Tells the linker that Node.js supplies the Node-API symbols.

fn main() {
    #[cfg(feature = "addon")]
    napi_build::setup();
}
