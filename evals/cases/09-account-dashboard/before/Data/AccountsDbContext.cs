using Microsoft.EntityFrameworkCore;

namespace Accounts.Data;

public sealed record Charge(Guid Id, Guid AccountId, decimal Amount, bool IsPaid);

public sealed record Ticket(Guid Id, Guid AccountId, bool IsClosed);

public sealed class AccountsDbContext(DbContextOptions<AccountsDbContext> options) : DbContext(options)
{
    public DbSet<Charge> Charges => Set<Charge>();
    public DbSet<Ticket> Tickets => Set<Ticket>();
}
