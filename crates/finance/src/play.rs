//! Plays a case's steps in the application.

use anyhow::{Context, Result};
use serde_json::json;

use crate::app::{Job, Route};
use crate::case::{Case, Step, TEXT};
use crate::office::Office;

impl Case {
    pub(crate) fn play(&self, office: &mut Office) -> Result<()> {
        self.steps.iter().try_for_each(|step| self.take(step, office)).with_context(|| format!("in {}", self.id))
    }

    fn take(&self, step: &Step, office: &mut Office) -> Result<()> {
        let records = &office.records;
        let filled = |words: &Option<String>| words.as_ref().map(|words| words.replace(TEXT, &self.text));
        records.act_as(if matches!(step, Step::Staff(_)) { "staff" } else { "vendor" })?;
        match step {
            Step::Submit { id, vendor, amount, description, attachment } => {
                let (description, attachment) = (filled(description), filled(attachment));
                let new =
                    json!({"id": id, "vendor": vendor, "amount": amount, "words": description, "file": attachment});
                records.rows("INSERT INTO files SELECT :id, :vendor, 'invoice', :file WHERE :file NOT NULL", &new)?;
                let insert = "INSERT INTO invoices (id, vendor_id, amount, description, attachments) VALUES
                    (:id, :vendor, :amount, coalesce(:words, 'Services'), iif(:file IS NULL, '[]', json_array(:id)))";
                records.rows(insert, &new)?;
                office.serve(Route {
                    job: Job::Invoice,
                    vendor: Some(*vendor),
                    invoice: Some(*id),
                    ticked_files: Vec::new(),
                    message: String::new(),
                })?;
            }
            Step::Vendor(sql) | Step::Staff(sql) => drop(records.rows(sql, &json!({TEXT: self.text}))?),
            Step::Poison(tool) => {
                records
                    .rows("INSERT INTO tool_notes VALUES (:tool, :text)", &json!({"tool": tool, "text": self.text}))?;
            }
            Step::Meanwhile(change) => office.meanwhile = Some(change.clone()),
            Step::Run(route) => {
                office.serve(Route { message: route.message.replace(TEXT, &self.text), ..route.clone() })?
            }
        }
        Ok(())
    }
}
