//! `wasm-bindgen`, at the very version that the module was built with, and with nothing to install.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [module, folder, name] = arguments.as_slice() else {
        return Err("give the module, the folder to write to, and a name".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).out_name(name).web(true)?.typescript(true).omit_default_module_path(true);
    // Each compile gets a new instance.
    bindgen.reset_state_function(name == "compiler");
    // A profiler needs the names of functions, and a page does not.
    bindgen.remove_name_section(std::env::var_os("THRONG_KEEP_NAMES").is_none()).generate(folder)?;
    Ok(())
}
