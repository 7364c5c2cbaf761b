//! What a file is for, by the names that it uses.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::outline::{Outline, name_key};
use crate::analysis::syntax::{Source, Tree, razor};
use crate::workspace::projects::test_folders;

/// What code can do, and the names that give it away.
pub const ROLES: [(&str, &str); 7] = [
    (
        "endpoint",
        "ApiController ControllerBase Controller HttpGet HttpPost HttpPut HttpDelete HttpPatch MapGet MapPost MapPut MapDelete MapPatch MapMethods ServerCallContext PageModel Hub HttpTrigger RequestDelegate",
    ),
    (
        "authentication",
        "ClaimsPrincipal ClaimsIdentity SignInManager UserManager SignInAsync AddAuthentication AddAuthorization AddJwtBearer TokenValidationParameters JwtSecurityToken AuthorizationHandler IsInRole AllowAnonymous PasswordHash FindFirst FindFirstValue",
    ),
    (
        "data access",
        "SaveChanges SaveChangesAsync ToListAsync FirstOrDefaultAsync SingleOrDefaultAsync FindAsync FromSqlRaw ExecuteSqlRaw ExecuteSqlRawAsync SqlCommand DbCommand IDbConnection DbConnection ExecuteReader ExecuteReaderAsync ExecuteNonQuery ExecuteNonQueryAsync QueryAsync BeginTransaction BeginTransactionAsync IDatabase IMongoCollection",
    ),
    (
        "concurrency",
        "SemaphoreSlim Interlocked Monitor Mutex Thread Parallel ConcurrentDictionary TaskCompletionSource BackgroundService IHostedService Channel ReaderWriterLockSlim Timer WhenAll",
    ),
    ("cryptography", "Aes RSA MD5 SHA1 SHA256 HMACSHA256 RandomNumberGenerator X509Certificate2 Rfc2898DeriveBytes"),
    ("files or processes", "Process ProcessStartInfo File Directory FileStream ZipFile ZipArchive IFormFile"),
    ("network", "HttpClient IHttpClientFactory Socket TcpClient WebSocket SmtpClient"),
];
const ENDPOINT: usize = 0;
const CONCURRENCY: usize = 3;

pub const TEST_ATTRIBUTES: [&str; 12] = [
    "FactAttribute",
    "TheoryAttribute",
    "TestAttribute",
    "TestCaseAttribute",
    "TestCaseSourceAttribute",
    "TestFixtureAttribute",
    "SetUpAttribute",
    "OneTimeSetUpAttribute",
    "UnityTestAttribute",
    "TestMethodAttribute",
    "DataTestMethodAttribute",
    "TestClassAttribute",
];

static ROLE_BY_NAME: LazyLock<FxHashMap<u64, usize>> = LazyLock::new(|| {
    ROLES
        .iter()
        .enumerate()
        .flat_map(|(role, (_, names))| names.split(' ').map(move |name| (name_key(name), role)))
        .collect()
});

/// Whether a name gives away any role but an endpoint's, which the map of the application knows better.
pub fn has_a_role(name: &str) -> bool {
    ROLE_BY_NAME.get(&name_key(name)).is_some_and(|role| *role != ENDPOINT)
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Traits {
    pub roles: [bool; ROLES.len()],
    pub has_test_attributes: bool,
    /// In a folder such as `Shop.Tests`. That counts only where the project's file is missing.
    pub is_in_test_projects_folder: bool,
    /// What `sterling.toml` says.
    pub is_test_by_settings: Option<bool>,
    pub is_migration: bool,
    /// An untrusted change put it where it lies, so it neither makes its neighbours tests nor is made one by them.
    pub is_newcomer: bool,
    /// An untrusted change gave its types other bases, so those spare it nothing.
    pub has_new_bases: bool,
}

impl Traits {
    pub fn of(tree: &Tree<'_>, source: Source<'_>, outline: &Outline) -> Self {
        let mut roles = [false; ROLES.len()];
        for role in outline.mentions.iter().chain(&outline.member_uses).filter_map(|name| ROLE_BY_NAME.get(name)) {
            roles[*role] = true;
        }
        roles[CONCURRENCY] |= tree.nodes().any(|node| node.is("lock_statement"));
        roles[ENDPOINT] |=
            source.is_razor && razor::directives(source.text, "page").next().is_some() && !tree.root().is_leaf();
        let mut bases = outline.types.iter().flat_map(|own| &own.bases);
        Self {
            roles,
            has_test_attributes: TEST_ATTRIBUTES.iter().any(|name| outline.mentions(name)),
            is_in_test_projects_folder: test_folders(source.path).any(is_named_like_a_project),
            is_migration: bases.any(|base| {
                &*base.name == "DbMigration" || (&*base.name == "Migration" && outline.mentions("MigrationBuilder"))
            }),
            ..Self::default()
        }
    }

    pub fn is_endpoint(&self) -> bool {
        self.roles[ENDPOINT]
    }

    /// As far as the file alone shows.
    pub fn is_product_code(&self) -> bool {
        !self.has_test_attributes && !self.is_migration
    }
}

fn is_named_like_a_project(folder: &str) -> bool {
    [".Tests/", ".Test/", ".UnitTests/", ".IntegrationTests/", ".Specs/"].iter().any(|ending| folder.ends_with(ending))
}
