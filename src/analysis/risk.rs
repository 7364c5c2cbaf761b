//! Which files a reviewer should read first. The bugs that matter often sit in files with the best
//! grade, so what a file does weighs more than its metrics.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::design::Design;
use super::grade::Grade;
use super::parse::Tree;
use super::{Index, MemberKind, Outline, Source, name_key, razor};
use crate::text::{count, folder_of, stem_of};

/// What code can do, how much that weighs, and the names that give it away.
const ROLES: [(&str, u32, &str); 7] = [
    (
        "endpoint",
        50,
        "ApiController ControllerBase Controller HttpGet HttpPost HttpPut HttpDelete HttpPatch MapGet MapPost MapPut MapDelete MapPatch MapMethods ServerCallContext PageModel Hub HttpTrigger RequestDelegate",
    ),
    (
        "authentication",
        25,
        "ClaimsPrincipal ClaimsIdentity SignInManager UserManager SignInAsync AddAuthentication AddAuthorization AddJwtBearer TokenValidationParameters JwtSecurityToken AuthorizationHandler IsInRole AllowAnonymous PasswordHash FindFirst FindFirstValue",
    ),
    (
        "data access",
        22,
        "SaveChanges SaveChangesAsync ToListAsync FirstOrDefaultAsync SingleOrDefaultAsync FindAsync FromSqlRaw ExecuteSqlRaw ExecuteSqlRawAsync SqlCommand DbCommand IDbConnection DbConnection ExecuteReader ExecuteReaderAsync ExecuteNonQuery ExecuteNonQueryAsync QueryAsync BeginTransaction BeginTransactionAsync IDatabase IMongoCollection",
    ),
    (
        "concurrency",
        16,
        "SemaphoreSlim Interlocked Monitor Mutex Thread Parallel ConcurrentDictionary TaskCompletionSource BackgroundService IHostedService Channel ReaderWriterLockSlim Timer WhenAll",
    ),
    (
        "cryptography",
        14,
        "Aes RSA MD5 SHA1 SHA256 HMACSHA256 RandomNumberGenerator X509Certificate2 Rfc2898DeriveBytes",
    ),
    ("files or processes", 12, "Process ProcessStartInfo File Directory FileStream ZipFile ZipArchive IFormFile"),
    ("network", 10, "HttpClient IHttpClientFactory Socket TcpClient WebSocket SmtpClient"),
];
const ENDPOINT: usize = 0;
const CONCURRENCY: usize = 3;

static ROLE_BY_NAME: LazyLock<FxHashMap<u64, usize>> = LazyLock::new(|| {
    ROLES
        .iter()
        .enumerate()
        .flat_map(|(role, (.., names))| names.split(' ').map(move |name| (name_key(name), role)))
        .collect()
});

const LOGIC_NAMES: [&str; 8] =
    ["Service", "Handler", "Manager", "Repository", "Processor", "Consumer", "Middleware", "Behavior"];

/// What a file is for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Traits {
    roles: [bool; ROLES.len()],
    /// By its attributes or its folder.
    pub is_test: bool,
    /// `LabTests.cs` may be the product's, so this counts only where no project says otherwise.
    pub is_named_like_a_test: bool,
    pub is_migration: bool,
}

impl Traits {
    pub(super) fn of(tree: &Tree<'_>, source: Source<'_>, outline: &Outline) -> Self {
        let mut roles = [false; ROLES.len()];
        for role in outline.mentions.iter().chain(&outline.member_uses).filter_map(|name| ROLE_BY_NAME.get(name)) {
            roles[*role] = true;
        }
        roles[CONCURRENCY] |= tree.nodes().any(|node| node.is("lock_statement"));
        roles[ENDPOINT] |=
            source.is_razor && razor::directives(source.text, "page").next().is_some() && !tree.root().is_leaf();
        let test_attributes = ["Fact", "Theory", "Test", "TestCase", "TestMethod", "TestFixture", "TestClass"];
        Self {
            roles,
            is_named_like_a_test: is_test_path(source.path),
            is_test: is_in_test_folder(source.path)
                || test_attributes.iter().any(|name| outline.mentions(&format!("{name}Attribute"))),
            is_migration: outline.mentions("MigrationBuilder") && outline.mentions("Migration"),
        }
    }

    pub fn is_product_code(&self) -> bool {
        !self.is_test && !self.is_migration
    }
}

pub fn is_test_path(path: &str) -> bool {
    is_in_test_folder(path) || stem_of(path).ends_with("Tests")
}

fn is_in_test_folder(path: &str) -> bool {
    // A folder that is just `Specs` often holds a domain's specifications.
    folder_of(path).contains(".Specs")
        || folder_of(path)
            .split(['/', '.'])
            .any(|part| matches!(part, "test" | "tests" | "Test") || part.ends_with("Tests"))
}

/// A file's place in the reading order, and why it is there.
#[derive(Debug, Clone, Default)]
pub struct Risk {
    /// Tests and migrations have 0, below everything else.
    pub score: u32,
    pub reasons: Vec<String>,
}

impl Risk {
    pub fn of(index: &Index, file: usize, grade: Grade, findings: usize, design: &Design) -> Self {
        let facts = &index.files[file];
        if index.is_test(file) || facts.traits.is_migration {
            return Self {
                score: 0,
                reasons: vec![if facts.traits.is_migration { "migration" } else { "test" }.into()],
            };
        }
        let branches: u32 = facts.all_members().map(|member| member.complexity - 1).sum();
        let has_code = facts.all_members().any(|member| member.lines > 1 || member.complexity > 1);
        let mut risk =
            Self { score: 1 + (branches.isqrt() * 4).min(40) + (facts.lines / 40).min(10), reasons: Vec::new() };
        let mut add = |applies: bool, weight: u32, reason: &str| {
            if applies {
                risk.score += weight;
                risk.reasons.extend(Some(reason.to_owned()).filter(|reason| !reason.is_empty()));
            }
        };
        for ((role, weight, _), present) in ROLES.iter().zip(facts.traits.roles) {
            add(present, if has_code || *role == "endpoint" { *weight } else { weight / 4 }, role);
        }
        let is_entry = facts.all_members().any(|member| member.kind == MemberKind::TopLevel || &*member.name == "Main");
        add(is_entry, 22, "entry point");
        let logic = LOGIC_NAMES.iter().find(|name| stem_of(&facts.path).ends_with(*name));
        add(has_code && logic.is_some(), 15, &logic.map(|name| name.to_lowercase()).unwrap_or_default());
        add(findings > 0, 12 + 4 * findings.min(4) as u32, "");
        add(grade > Grade::A, 5 * grade as u32, "");
        let users = index.dependents[file].iter().filter(|user| !index.is_test(**user)).count();
        add(has_code && users >= 5, 3 * users.max(1).ilog2(), &format!("used by {}", count(users, "file")));
        add(index.dependencies[file].len() >= 15, 5, "many dependencies");
        add(design.hotspots.iter().take(10).any(|spot| spot.file == facts.path && spot.changes > 2), 15, "hotspot");
        let is_copied =
            design.duplicates.iter().take(10).flat_map(|block| &block.places).any(|place| place.file == facts.path);
        add(is_copied, 5, "duplicated code");
        risk
    }
}
