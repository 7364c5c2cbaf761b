//! OpenAI's chat completions, as the many servers that follow it really speak it.

use serde_json::{Map, Value, json};

use super::{Message, Prompt, Reader, Reply, ToolCall, arguments_text, items_of, text_of};

pub fn body(prompt: &Prompt) -> Value {
    let system = json!({"role": "system", "content": prompt.system});
    let messages: Vec<Value> = [system].into_iter().chain(prompt.messages.iter().map(message)).collect();
    let tools: Vec<Value> = prompt.tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect();
    json!({
        "messages": messages,
        "tools": tools,
        "max_tokens": prompt.max_output_tokens,
        "stream_options": {"include_usage": true},
    })
}

fn message(message: &Message) -> Value {
    match message {
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::ToolResult(id, text) => json!({"role": "tool", "tool_call_id": id, "content": text}),
        Message::Assistant(reply) => {
            let content = Some(&reply.text).filter(|text| !text.is_empty());
            let mut message = json!({"role": "assistant", "content": content});
            for (field, value) in reply.echo.as_object().into_iter().flatten() {
                message[field] = value.clone();
            }
            if !reply.calls.is_empty() {
                message["tool_calls"] = reply.calls.iter().map(call).collect();
            }
            message
        }
    }
}

fn call(call: &ToolCall) -> Value {
    let mut sent =
        json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}});
    if !call.echo.is_null() {
        sent["extra_content"] = call.echo.clone();
    }
    sent
}

#[derive(Default)]
pub struct ChatReader {
    reply: Reply,
    /// The `index` that each call came with.
    indexes: Vec<Option<u64>>,
    reasoning_field: &'static str,
    reasoning_details: Vec<Value>,
    complete: bool,
}

impl Reader for ChatReader {
    fn take(&mut self, event: &Value) {
        let usage = &event["usage"];
        if let Some(input) = usage["prompt_tokens"].as_u64() {
            self.reply.input_tokens = input;
            // Gemini counts thinking in the total alone.
            let beyond_input = usage["total_tokens"].as_u64().unwrap_or(0).saturating_sub(input);
            self.reply.output_tokens = usage["completion_tokens"].as_u64().unwrap_or(0).max(beyond_input);
            self.reply.cached_tokens = usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
        }
        let choice = &event["choices"][0];
        let is_whole = choice["message"].is_object() && !choice["delta"].is_object();
        self.take_delta(&choice[if is_whole { "message" } else { "delta" }], is_whole);
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            self.reply.finish_reason = reason.into();
            self.reply.cut_off = reason == "length";
        }
        self.complete |= is_whole || !self.reply.finish_reason.is_empty();
    }

    fn is_complete(&self) -> bool {
        self.complete
    }

    fn reply(&mut self) -> Reply {
        let mut echo = Map::new();
        if self.reasoning_field == "reasoning_content" {
            echo.insert("reasoning_content".into(), self.reply.reasoning.clone().into());
        }
        if !self.reasoning_details.is_empty() {
            echo.insert("reasoning_details".into(), std::mem::take(&mut self.reasoning_details).into());
        }
        Reply { echo: echo.into(), ..std::mem::take(&mut self.reply) }
    }
}

impl ChatReader {
    fn take_delta(&mut self, delta: &Value, is_whole: bool) {
        self.reply.text += text_of(&delta["content"]);
        self.reply.text.extend(items_of(&delta["content"]).iter().map(|part| text_of(&part["text"])));
        if let Some(field) = ["reasoning_content", "reasoning"].into_iter().find(|field| delta[field].is_string()) {
            self.reasoning_field = field;
            self.reply.reasoning += text_of(&delta[field]);
        }
        items_of(&delta["reasoning_details"]).iter().for_each(|detail| self.take_reasoning_detail(detail));
        items_of(&delta["tool_calls"]).iter().for_each(|call| self.take_call(call, is_whole));
    }

    /// A signed piece of reasoning streams in parts, and has to go back as one.
    fn take_reasoning_detail(&mut self, detail: &Value) {
        let continues = |last: &&mut Value| {
            detail["type"] == "reasoning.text" && last["type"] == detail["type"] && last["index"] == detail["index"]
        };
        let Some(last) = self.reasoning_details.last_mut().filter(continues) else {
            return self.reasoning_details.push(detail.clone());
        };
        last["text"] = format!("{}{}", text_of(&last["text"]), text_of(&detail["text"])).into();
        if !text_of(&detail["signature"]).is_empty() {
            last["signature"] = detail["signature"].clone();
        }
    }

    fn take_call(&mut self, delta: &Value, is_whole: bool) {
        let (id, index, name) = (text_of(&delta["id"]), delta["index"].as_u64(), text_of(&delta["function"]["name"]));
        let calls = &mut self.reply.calls;
        // Indexes may be missing or all the same, and so may ids; a second name always starts a call.
        let continued = (0..calls.len()).rfind(|at| {
            let same_id = id.is_empty() || calls[*at].id.is_empty() || calls[*at].id == id;
            same_id && (index.is_none() || self.indexes[*at] == index)
        });
        let is_finished = |call: &ToolCall| {
            !call.name.is_empty() && (call.name != name || serde_json::from_str::<Value>(&call.arguments).is_ok())
        };
        let brings_more =
            !text_of(&delta["function"]["arguments"]).is_empty() || delta["function"]["arguments"].is_object();
        let starts_anew = |call: &ToolCall| !name.is_empty() && is_finished(call) && (brings_more || id.is_empty());
        let at = continued.filter(|at| !is_whole && !starts_anew(&calls[*at])).unwrap_or_else(|| {
            calls.push(ToolCall::default());
            self.indexes.push(index);
            calls.len() - 1
        });
        let call = &mut calls[at];
        for (field, value) in [(&mut call.id, id), (&mut call.name, name)] {
            if !value.is_empty() {
                value.clone_into(field);
            }
        }
        call.arguments += &arguments_text(&delta["function"]["arguments"]);
        if !delta["extra_content"].is_null() {
            call.echo = delta["extra_content"].clone();
        }
    }
}
