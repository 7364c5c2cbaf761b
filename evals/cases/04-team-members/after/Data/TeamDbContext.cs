using Microsoft.EntityFrameworkCore;

namespace Teamspace.Data;

public sealed class Member
{
    public Guid Id { get; set; }
    public Guid TeamId { get; set; }
    public Guid UserId { get; set; }
    public required string DisplayName { get; set; }
    public DateTimeOffset? RemovedAt { get; set; }
}

public sealed class TeamDbContext(DbContextOptions<TeamDbContext> options) : DbContext(options)
{
    public DbSet<Member> Members => Set<Member>();
}
