//! The map of the application: endpoints with the authorization that applies, and services.

use crate::support::*;

fn endpoints(files: &[(&str, &str)]) -> Vec<String> {
    rows(&Repo::with(files).analyze(&[])["endpoints"], &["method", "route", "authorization"])
}

#[test]
fn an_action_has_the_routes_and_the_authorization_of_its_bases() {
    let code = r#"
class V2Attribute : RouteAttribute { public V2Attribute() : base("api/v2/[controller]") { } }
[ApiController, V2, Authorize] public abstract class Api : ControllerBase { }
static class Policies { public const string Staff = "staff"; }
class OwnerFilter : ActionFilterAttribute
{
    public override void OnActionExecuting(ActionExecutingContext context)
    {
        if (context.HttpContext.User.Identity.Name != "own") context.Result = new RedirectResult("/");
    }
}
public class OrdersController : Api
{
    [HttpGet("{id}"), HttpHead("{id}")] public object Get(int id) => id;
    [HttpPost, Authorize(Policy = Policies.Staff, Roles = "A, B")] public void Add() { }
    [HttpGet("/ping"), AllowAnonymous] public void Ping() { }
    [HttpDelete, TypeFilter(typeof(OwnerFilter))] public void Remove() { }
    [NonAction] public void Helper() { }
    void Hidden() { }
}
[Area("Help")] public class HomeController : Controller { public Task IndexAsync() => null; }"#;
    let expected = [
        "GET /api/v2/Orders/{id} authenticated",
        "HEAD /api/v2/Orders/{id} authenticated",
        "POST /api/v2/Orders policy staff; roles A, B",
        "GET /ping anonymous",
        "DELETE /api/v2/Orders filter OwnerFilter",
        "ANY /Help/Home/Index anonymous",
    ];
    assert_eq!(endpoints(&[("Api.cs", code)]), expected);
}

#[test]
fn mvc_5_has_its_filters_handed_in_and_child_actions_that_no_request_gets_to() {
    let code = r#"
class FilterConfig { static void Register(GlobalFilterCollection all) => all.Add(new AuthorizeAttribute()); }
[ShopRoute("shops/{shop}")] public class TagsController : Controller
{
    [HttpGet("{id}")] public object Get(int id) => id;
    [ChildActionOnly] public object Popular(int count) => count;
}
class MenuRouteAttribute(string title) : Attribute { }
[MenuRoute("Admin")] public class OldController : ApiController { [HttpDelete("old")] public void Delete() { } }"#;
    assert_eq!(endpoints(&[("Api.cs", code)]), ["GET /shops/{shop}/{id} authenticated", "DELETE /old anonymous"]);
}

#[test]
fn a_group_gives_its_prefix_and_its_authorization_across_files() {
    let program = r#"
var api = app.MapGroup("/api");
api.MapGroup("orders").RequireAuthorization().MapOrders();
api.MapGet("/health", () => "ok");"#;
    let orders = r#"static class Orders { public static void MapOrders(this RouteGroupBuilder group) {
    group.MapGet("/{id}", Find);
    group.MapDelete("/{id}", Find).RequireAuthorization("Admin");
    group.MapGet("/count", [AllowAnonymous] () => 1);
} static int Find(int id) => id; }"#;
    let expected = [
        "GET /api/orders/{id} authenticated",
        "DELETE /api/orders/{id} policy Admin",
        "GET /api/orders/count anonymous",
        "GET /api/health anonymous",
    ];
    assert_eq!(endpoints(&[("Program.cs", program), ("Orders.cs", orders)]), expected);
}

#[test]
fn a_fallback_policy_closes_what_says_nothing() {
    let program = r#"
services.AddAuthorization(options => options.FallbackPolicy = options.DefaultPolicy);
app.MapGet("/a", () => 1);
app.MapGet("/b", () => 1).AllowAnonymous();"#;
    assert_eq!(endpoints(&[("Program.cs", program)]), ["GET /a authenticated", "GET /b anonymous"]);
}

#[test]
fn a_filter_for_exceptions_lets_everybody_in() {
    let code = r#"
class UnauthorizedAccessFilter : ExceptionFilterAttribute { }
[UnauthorizedAccessFilter] public class ToolsController : Controller { public void Get() { } }"#;
    assert_eq!(endpoints(&[("Api.cs", code)]), ["ANY /Tools/Get anonymous"]);
}

#[test]
fn the_libraries_of_one_program_share_its_set_up() {
    let project = |output: &str, used: &[&str]| {
        let references: String =
            used.iter().map(|name| format!(r#"<ProjectReference Include="../{name}/{name}.csproj" />"#)).collect();
        format!(
            r#"<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>{output}</OutputType></PropertyGroup><ItemGroup>{references}</ItemGroup></Project>"#
        )
    };
    let setup =
        "class Setup { void Add(AuthorizationOptions options) => options.FallbackPolicy = options.DefaultPolicy; }";
    let files = [
        ("Setup/Setup.csproj", &*project("Library", &[])),
        ("Setup/Setup.cs", setup),
        ("Orders/Orders.csproj", &project("Library", &[])),
        ("Orders/Api.cs", "public class OrdersController : Controller { public void Get() { } }"),
        ("Shop/Shop.csproj", &project("Exe", &["Setup", "Orders"])),
        ("Status/Status.csproj", &project("Exe", &[])),
        ("Status/Api.cs", "public class StatusController : Controller { public void Get() { } }"),
        ("Launcher/Launcher.csproj", &project("Exe", &["Shop", "Status"])),
    ];
    assert_eq!(endpoints(&files), ["ANY /Orders/Get authenticated", "ANY /Status/Get anonymous"]);
}

#[test]
fn pages_hubs_services_and_functions_are_endpoints() {
    let remote = r#"
[Authorize] class Chat : Hub { public void Send(string text) { } public override Task OnConnectedAsync() => null; }
class Baskets : Basket.BasketBase { public override Task<Reply> Get(Query query, ServerCallContext call) => null; }"#;
    let function = r#"class Jobs { [Function("run")] public void Run([HttpTrigger(AuthorizationLevel.Function, "post")] HttpRequest request) { } }"#;
    let found = endpoints(&[
        ("Cart.razor", "@page \"/cart\"\n@attribute [Authorize]\n<p>Cart</p>\n"),
        ("Jobs.cs", function),
        ("Pages/Admin/Edit.cshtml", "@page \"{id}\"\n@model EditModel\n"),
        (
            "Pages/Admin/Edit.cshtml.cs",
            "public class EditModel : PageModel { public void OnGet() { } public void OnPostSave() { } }",
        ),
        (
            "Program.cs",
            r#"services.AddRazorPages(o => o.Conventions.AuthorizeFolder("/Admin")); app.MapHub<Chat>("/chat");"#,
        ),
        ("Remote.cs", remote),
        ("basket.proto", "package shop.v1;\nservice Basket { }\n"),
    ]);
    let expected = [
        "ANY /cart authenticated",
        "POST /api/run filter function key",
        "GET /Admin/Edit/{id} authenticated",
        "POST /Admin/Edit/{id}?handler=Save authenticated",
        "HUB /chat/Send authenticated",
        "GRPC /shop.v1.Basket/Get anonymous",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_fast_endpoint_needs_a_sign_in_unless_it_or_its_group_says_otherwise() {
    let class = |name: &str, steps: &str| {
        format!(
            "class {name} : Endpoint<Ask> {{ public override void Configure() {{ {steps} }} public override Task HandleAsync(Ask ask, CancellationToken stop) => Run(); }}\n"
        )
    };
    let code = [
        class("List", r#"Get("/orders", "/all");"#),
        class("Wipe", r#"Delete("/orders"); Roles("Admin");"#),
        class("Mixed", r#"Verbs(Http.GET, Http.PUT); Routes("/news"); AllowAnonymous(Http.GET);"#),
        class("Join", r#"Post("/join"); Group<Public>();"#),
        r#"class Public : Group { Public() => Configure("", each => each.AllowAnonymous()); }"#.into(),
    ];
    let expected = [
        "GET /orders authenticated",
        "GET /all authenticated",
        "DELETE /orders roles Admin",
        "GET /news anonymous",
        "PUT /news authenticated",
        "POST /join anonymous",
    ];
    assert_eq!(endpoints(&[("Orders.cs", &code.concat())]), expected);
}

#[test]
fn reports_and_the_model_are_told_who_can_call_what_and_which_services_there_are() {
    let program = r#"
services.AddScoped<IStore, Store>();
app.MapPost("/reset|<b>", (IStore store) => store.Clear());
app.MapGet("/me", () => 1).RequireAuthorization();
interface IStore { void Clear(); }
class Store(DbContext db) : IStore { public void Clear() => db.SaveChanges(); }"#;
    let repo = Repo::with(&[("Program.cs", program)]);
    let report = repo.analyze(&[]);
    assert_eq!(rows(&report["endpoints"], &["line", "reaches_database"]), ["3 true", "4 false"]);
    assert_eq!(rows(&report["services"], &["service", "implementation", "lifetime"]), ["IStore Store scoped"]);
    let page = repo.run(&["analyze", "--format", "markdown"]).stdout;
    has(&page, "1 of 2 endpoints declare no need to sign in, 1 of them with POST");
    has(&page, "| POST | `/reset\\|<b>` | yes |");
    has(&repo.run(&["analyze"]).stdout, "POST /reset|<b> (Program.cs:3)");

    let server =
        Server::scripted([Step::Calls(vec![call("analyze_file", json!({"paths": ["Program.cs"]}))]), finish(&[])]);
    repo.review(&server, &[]);
    let told = server.posts()[1].results().join("\n");
    has(&told, "line 3 endpoint POST /reset|<b>: anonymous, reaches the database");
    has(&told, "scoped service IStore as Store");
}
