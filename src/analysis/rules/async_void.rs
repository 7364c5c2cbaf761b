use super::catches::catches_everything;
use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::syntax::shapes::is_lambda;

pub const RULE: Rule = Rule {
    id: "async-void",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["S3168", "VSTHRD100", "MA0155"],
    cwe: &[248],
    summary: "An async method returns void.",
    why: "No caller can await it or catch what it throws: an exception in it ends the process.",
    fix: "Return `Task`, and await the call.",
    bad: "async void Save() { await Task.Delay(1); }",
    good: "async Task Save() { await Task.Delay(1); }",
    quiet: "event handlers (by signature, by a name like `OnX` or `button_X`, or subscribed with `+=` or passed as a callback), overrides, \
            virtual, partial and interface members, Unity's messages, helpers in test code, and xUnit tests, which are awaited. \
            Listed as dropped: a method that catches all that it awaits, and one that its type calls only from \
            constructors, properties, event handlers, callbacks and the `void` methods of a window. It is a \
            note unless it is a test.",
    search: Search::Syntax { kinds: &["method_declaration", "local_function_statement"], check, confirm },
};

const UNITY_MESSAGES: [&str; 5] = ["Awake", "Start", "Update", "LateUpdate", "FixedUpdate"];

fn check<'a>(method: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let returns = method.field("returns").or(method.field("type"))?;
    if returns.text() != "void" || !method.has_modifier("async") {
        return None;
    }
    let name_node = method.field("name")?;
    let name = name_node.text().to_owned();
    let signature_is_given = ["override", "virtual", "partial"].iter().any(|modifier| method.has_modifier(modifier))
        || method.child("explicit_interface_specifier").is_some()
        || implements_a_framework_interface(method, &name);
    // A designer names a handler `button_Click`, and subscribes it in a generated file.
    let event = name.strip_prefix("On").or(name.split_once('_').map(|(_, event)| event));
    let named_like_a_handler = event.is_some_and(|event| event.starts_with(char::is_uppercase));
    let attributes = method.children().filter(|child| child.is("attribute_list")).flat_map(Node::children);
    let is_xunit_test =
        attributes.filter_map(Node::attribute_name).any(|name| name.ends_with("Fact") || name.ends_with("Theory"));
    if signature_is_given
        || named_like_a_handler
        || is_xunit_test
        || has_handler_signature(method)
        || is_passed_as_callback(method, &name)
    {
        return None;
    }
    let message = format!("`{name}` is `async void`: it cannot be awaited, and an exception in it can end the process");
    let exemption = guards_every_await(method).then_some("it catches what it throws").or_else(|| {
        has_no_caller_that_could_await(method, &name).then_some("it is called only where nothing can await")
    });
    check.report(name_node, name_node, message).exempt(exemption);
    Some(())
}

fn confirm<'a>(method: Expr<'a>, _: &mut Found<'a>) -> Option<Verdict> {
    let name = method.name();
    let is_for_unity = || {
        UNITY_MESSAGES.contains(&name)
            && method.own_type().is_some_and(|own| own.inherits(|base| base.ends_with("Behaviour")))
    };
    let is_a_tests_helper = method.is_test() && method.attributes().next().is_none();
    if is_a_tests_helper || method.index.is_subscribed(name) || !method.overridden().is_empty() || is_for_unity() {
        return None;
    }
    // A test that is `async void` passes before it has run.
    let verdict = Verdict::fault_if(method.is_test());
    Some(match method.callers().into_iter().find(|call| call.can_await()) {
        Some(call) => verdict.with(call, "this async code goes on without waiting for it"),
        None => verdict,
    })
}

/// The index holds only the code base's own interfaces.
fn implements_a_framework_interface(method: Node<'_>, name: &str) -> bool {
    let interface = match name {
        "Execute" => "Command",
        "Log" => "ILogger",
        "Emit" => "Sink",
        "Report" => "IProgress",
        "Run" => "IBackgroundTask",
        _ => return false,
    };
    let bases = method.owner().and_then(|owner| owner.child("base_list")).into_iter().flat_map(Node::children);
    bases.map(Node::simple_name).any(|base| base.starts_with('I') && base.ends_with(interface))
}

fn has_handler_signature(method: Node<'_>) -> bool {
    let parameters: Vec<Node<'_>> = method.field("parameters").into_iter().flat_map(Node::children).collect();
    let is_event_data = |parameter: &Node<'_>| {
        parameter.field("type").is_some_and(|written| written.simple_name().ends_with("EventArgs"))
    };
    parameters.last().is_some_and(is_event_data)
        || (parameters.len() == 2 && parameters[0].field_text("name") == "sender")
}

/// As in `new Timer(Tick)`, where the delegate's type leaves no choice.
fn is_passed_as_callback(method: Node<'_>, name: &str) -> bool {
    let mut arguments = method.owner().unwrap_or(method.tree.root()).subtree().filter(|node| node.is("argument"));
    arguments.any(|argument| {
        argument.children().last().is_some_and(|value| value.simple_name() == name && !value.is_in_nameof())
    })
}

fn guards_every_await(method: Node<'_>) -> bool {
    let handles = |clause: Node<'_>| {
        clause.is("catch_clause")
            && catches_everything(clause)
            && !clause.subtree().any(|node| node.is("throw_statement"))
    };
    let is_guard = |block: Node<'_>| {
        block.role() == "body" && block.parent().is_some_and(|attempt| attempt.children().any(handles))
    };
    let mut awaits = method.subtree().filter(|node| node.is("await_expression")).peekable();
    awaits.peek().is_some()
        && awaits.all(|awaited| awaited.ancestors().take_while(|outer| method.contains(*outer)).any(is_guard))
}

fn has_no_caller_that_could_await(method: Node<'_>, name: &str) -> bool {
    let calls =
        method.owner().into_iter().flat_map(Node::subtree).filter_map(Node::as_call).filter(|call| call.name == name);
    let mut callers = calls.filter_map(|call| call.node.function()).peekable();
    // There, a plain method is one more step of an event handler, and the dispatcher gets the exception.
    let is_user_interface =
        method.owner().is_some_and(|owner| owner.has_modifier("partial") && owner.mentions("InitializeComponent"));
    let cannot_await = |caller: Node<'_>| match caller.kind() {
        _ if caller.has_modifier("async") => false,
        // `Task.Run` would have waited for a task.
        _ if is_lambda(caller) => caller.passed_to().is_none_or(|call| !call.is_on("Task")),
        "method_declaration" => {
            has_handler_signature(caller)
                || caller.has_modifier("override")
                || caller.field_text("name") == "Dispose"
                || (is_user_interface && caller.field_text("returns") == "void")
        }
        kind => kind != "local_function_statement",
    };
    callers.peek().is_some() && callers.all(cannot_await)
}
