using Microsoft.EntityFrameworkCore;

namespace Portal.Data;

public sealed class Banner
{
    public int Id { get; set; }
    public required string Text { get; set; }
}

public sealed class PortalDbContext(DbContextOptions<PortalDbContext> options) : DbContext(options)
{
    public DbSet<Banner> Banners => Set<Banner>();
}
