//! `settings`: everything that `--set` takes.

use serde_json::json;
use xenos_recorder::{SettingInfo, Settings};

use crate::failure::Result;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result {
    let settings = Settings::describe();
    if args.json {
        let object = |SettingInfo { key, values, default, meaning, live, .. }| json!({ "key": key, "values": values, "default": default, "meaning": meaning, "live": live });
        return output::say_json(&settings.into_iter().map(object).collect::<Vec<_>>());
    }
    for SettingInfo { key, values, default, meaning, live, .. } in settings {
        let default = if default.is_empty() { "none" } else { &default };
        let when = if live { "; can change while running" } else { "" };
        output::say(format!("{key}={values}  (default {default}{when})\n    {meaning}"))?;
    }
    Ok(())
}
